{{ config(materialized='ephemeral') }}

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
