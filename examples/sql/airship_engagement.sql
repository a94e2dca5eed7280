-- For each journey and variant: who was reached, and what Airship attributes to it.

with people as (
    select
        journey_id,
        body_variant_id as variant_id,
        person_id,
        -- Nobody sees a silent push.
        count(*) filter (where type = 'SEND' and body_alerting is not false) as sends,
        count(*) filter (where type in ('OPEN', 'WEB_CLICK')) as opens,
        count(*) filter (where is_conversion) as conversions,
        sum(body_value) filter (where is_conversion) as conversion_value
    from {{ ref('airship_events') }}
    where journey_id is not null and person_id is not null
    group by journey_id, body_variant_id, person_id
)

select
    journey_id,
    variant_id,
    sum(sends)::bigint as sends,
    count(*) as people_reached,
    count(*) filter (where opens > 0) as people_opened,
    count(*) filter (where conversions > 0) as people_converted,
    coalesce(sum(conversion_value), 0) as conversion_value,
    avg((opens > 0)::int) as open_rate,
    avg((conversions > 0)::int) as conversion_rate
from people
where sends > 0 -- An open whose send was never loaded would inflate the rates.
group by journey_id, variant_id
