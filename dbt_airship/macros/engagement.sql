{# The deliveries, summed up `by` some columns. A person counts once in each row. `labels` come last. #}
{% macro engagement(by, labels=[]) -%}
{%- set columns = (by + labels) | join(', ') -%}
with people as (
    select
        {{ columns }},
        count(distinct send_id) filter (where sent) as sends,
        count(*) filter (where aborted) as aborts,
        count(*) filter (where rejected) as rejections,
        count(rejected) as could_be_rejected,
        count(*) filter (where bounced) as bounces,
        count(bounced) as could_bounce,
        bool_or(reached) as reached,
        -- Each of these is null if none of the person's deliveries could have shown it.
        bool_or(opened) as opened,
        bool_or(clicked) as clicked,
        bool_or(unsubscribed) as unsubscribed,
        bool_or(converted) as converted,
        sum(conversion_value) as conversion_value
    from {{ ref('airship_deliveries') }}
    group by {{ columns }}, person_id
)

select
    {{ by | join(', ') }},
    sum(sends)::bigint as sends,
    count(*) filter (where reached) as people_reached,
    sum(opened::int)::bigint as people_opened,
    sum(converted::int)::bigint as people_converted,
    sum(conversion_value) as conversion_value,
    avg(opened::int) as open_rate,
    avg(converted::int) as conversion_rate,
    sum(clicked::int)::bigint as people_clicked,
    avg(clicked::int) as click_rate,
    sum(unsubscribed::int)::bigint as people_unsubscribed,
    avg(unsubscribed::int) as unsubscribe_rate,
    sum(aborts)::bigint as aborts,
    sum(rejections)::bigint as rejections,
    {{ airship.rate('sum(rejections)', 'sum(could_be_rejected)') }} as rejection_rate,
    sum(bounces)::bigint as bounces,
    {{ airship.rate('sum(bounces)', 'sum(could_bounce)') }} as bounce_rate
    {%- for label in labels %},
    {{ label }}
    {%- endfor %}
from people
group by {{ columns }}
{%- endmacro %}
