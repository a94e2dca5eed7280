{{ config(materialized='table') }}

-- People who opened or clicked a message in the last 30 days.
with engaged as (
    select distinct named_user_id
    from {{ ref('airship', 'airship_events') }}
    where action in ('open', 'click')
        and journey_id is not null
        and named_user_id is not null
        and occurred > now() at time zone 'UTC' - interval '30 days'
)

-- The count proves to the target that it has read every row, so that it may take the tag from others.
select named_user_id, count(*) over () as _row_count from engaged

-- No rows at all would look like a failed tap, so this row says that nobody has engaged.
union all
select null, 0 where not exists (select 1 from engaged)
