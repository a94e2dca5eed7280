-- For each journey and variant: how much more often its people converted than those who were held out.
-- Written by scripts/plain_sql.py from dbt_airship. See docs/sql-models.md.

with push_bodies as (
    -- What the latest PUSH_BODY says of each push and group.

    with bodies as (
        select *
        from {{ ref('airship_events') }}
        where type = 'PUSH_BODY' and coalesce(body_message_name, body_title, body_text) is not null
    ),

    subjects as (
        select body_push_id as subject_id, 'push' as kind, 1 as precedence, bodies.*
        from bodies

        union all
        select body_group_id, 'group', case when body_push_id is null then 1 else 2 end, bodies.*
        from bodies
        where body_push_id is null or body_resource <> 'PUSH'

        -- A group with no body of its own, such as a push at local time, has the name that its pushes share.
        union all
        select body_group_id, 'group', 3, bodies.*
        from bodies
        where body_group_id in (
            select body_group_id
            from bodies
            group by body_group_id
            having count(distinct coalesce(body_message_name, body_title, body_text)) = 1
        )
    )

    select distinct on (subject_id)
        subject_id as message_id,
        kind,
        body_message_name as name,
        body_title as title,
        body_text as "text",
        body_campaign_categories as categories
    from subjects
    where subject_id is not null
    order by subject_id, precedence, occurred desc nulls last, id
),

-- A rejected send counts, because the holdout has its share of dead devices too.
entries as (
    select
        journey_id,
        person_id,
        bool_and(action = 'hold_out') as held_out,
        bool_or(bool_and(action = 'hold_out')) over (partition by journey_id) as has_holdout,
        min(occurred) as entered,
        (array_agg(body_variant_id order by occurred, id))[1] as variant_id
    from {{ ref('airship_events') }}
    where action in ('send', 'silent_send', 'reject', 'hold_out') and journey_id is not null and person_id is not null
    group by journey_id, person_id
    -- Someone held out on one device and messaged on another belongs to neither side.
    having count(distinct action = 'hold_out') = 1
),

goals as (
    select person_id, occurred from {{ ref('airship_events') }} where is_conversion
),

-- Attribution plays no part: the holdout got no push that a conversion could be attributed to.
outcomes as (
    select
        entries.journey_id,
        entries.held_out,
        entries.variant_id,
        entries.entered,
        -- With no conversion anywhere, the goals may be misnamed.
        case when exists (select 1 from goals) then count(goals.occurred) > 0 end as converted
    from entries
    left join goals
        on goals.person_id = entries.person_id
        and goals.occurred >= entries.entered
        and goals.occurred < entries.entered + interval '7 days'
    where entries.has_holdout
    group by entries.journey_id, entries.person_id, entries.held_out, entries.variant_id, entries.entered
),

-- A journey's variants share one holdout.
sides as (
    select
        journey_id,
        held_out,
        case when not held_out then variant_id end as variant_id,
        count(*) as people,
        avg(converted::int) as rate,
        least(count(*) filter (where converted), count(*) filter (where not converted)) as rarer_outcomes,
        max(entered) as last_entered
    from outcomes
    group by 1, 2, 3
),

compared as (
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
        ) as standard_error,
        least(treated.rarer_outcomes, control.rarer_outcomes) < 30 as is_small_sample,
        greatest(treated.last_entered, control.last_entered) + interval '7 days'
            <= (select max(processed) from {{ ref('airship_events') }}) as is_final
    from sides as treated
    join sides as control on control.journey_id = treated.journey_id and control.held_out
    where not treated.held_out
)

select
    compared.*,
    case when not is_small_sample then abs(uplift) > 1.96 * standard_error end as is_significant,
    coalesce(journeys.name, journeys.title, journeys."text") as journey_name
from compared
left join push_bodies as journeys on journeys.message_id = compared.journey_id
