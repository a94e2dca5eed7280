-- For each journey and variant: how much more often its people converted than those who were held out.

with entries as (
    select
        journey_id,
        person_id,
        bool_and(type = 'CONTROL') as held_out,
        min(occurred) as entered,
        (array_agg(body_variant_id order by occurred, id))[1] as variant_id
    from {{ ref('airship_events') }}
    where type in ('SEND', 'CONTROL') and journey_id is not null and person_id is not null
    group by journey_id, person_id
    -- Someone held out on one device and messaged on another belongs to neither side.
    having count(distinct type) = 1
),

-- Attribution plays no part: the holdout got no push that a conversion could be attributed to.
outcomes as (
    select entries.journey_id, entries.held_out, entries.variant_id, count(goals.id) > 0 as converted
    from entries
    left join {{ ref('airship_events') }} as goals
        on goals.is_conversion
        and goals.person_id = entries.person_id
        and goals.occurred >= entries.entered
        and goals.occurred < entries.entered + interval '7 days'
    group by entries.journey_id, entries.person_id, entries.held_out, entries.variant_id
),

treated as (
    select journey_id, variant_id, count(*) as people, avg(converted::int) as rate
    from outcomes
    where not held_out
    group by journey_id, variant_id
),

control as (
    select journey_id, count(*) as people, avg(converted::int) as rate
    from outcomes
    where held_out
    group by journey_id
)

select
    treated.journey_id,
    treated.variant_id,
    treated.people as treated_people,
    treated.rate as treated_rate,
    control.people as control_people,
    control.rate as control_rate,
    treated.rate - control.rate as uplift,
    treated.rate / nullif(control.rate, 0) - 1 as relative_uplift,
    (treated.rate - control.rate) * treated.people as extra_people_converted,
    sqrt(
        treated.rate * (1 - treated.rate) / treated.people + control.rate * (1 - control.rate) / control.people
    ) as standard_error
from treated
join control on control.journey_id = treated.journey_id
