{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='id',
    pre_hook='{{ airship.restage_if_columns_changed() }}',
    post_hook='{{ airship.unstage_deleted_events() }}',
) }}

with events as not materialized (
    {{ airship.loaded('events', airship.event_columns()) }}
)

-- A loader that appends holds an event twice if Airship repeated it or a run was cut short.
select distinct on (id) *
from events
{% if is_incremental() %}
-- No time can tell what is new: a partition may run days behind the others, and offsets have no order.
where id in (
    select id
    from events
    where not exists (
        select 1
        from {{ this }} as staged
        where staged.id = events.id
            and staged."offset" = events."offset"
            and staged._sdc_extracted_at is not distinct from events._sdc_extracted_at
    )
)
{% endif %}
order by id, processed, "offset", _sdc_extracted_at desc nulls last
