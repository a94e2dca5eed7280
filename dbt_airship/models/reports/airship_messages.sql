-- One row for each push or group that has a name, a title or a text.

with descriptions as (
    select id as message_id, kind, name, title, "text", categories, precedence
    from {{ ref('stg_airship__names') }}

    -- The REST API has today's name, and a PUSH_BODY the name at the time of sending.
    union all
    select message_id, kind, name, title, "text", categories, 4
    from {{ ref('int_airship__push_bodies') }}
),

-- Arrays cannot be aggregated as the other columns are.
categories as (
    select distinct on (message_id) message_id, categories
    from descriptions
    where categories is not null
    order by message_id, precedence, categories
),

messages as (
    select
        message_id,
        {%- for column in ['kind', 'name', 'title', '"text"'] %}
        {{ airship.first(column, 'precedence, ' ~ column) }} as {{ column }},
        {%- endfor %}
        count(coalesce(name, title, "text")) > 0 as is_described
    from descriptions
    group by message_id
)

select messages.message_id, kind, name, title, "text", categories.categories
from messages
left join categories on categories.message_id = messages.message_id
where is_described
