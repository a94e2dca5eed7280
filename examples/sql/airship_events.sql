-- One row for each event, with the person and the journey that it belongs to.

with unique_events as (
    -- A loader that appends holds an event twice if Airship repeated it or a run was cut short.
    select distinct on (id) *
    from {{ source('airship', 'events') }}
    order by id, processed
),

-- Who last used each device, for its events that name nobody.
owners as (
    select distinct on (device_channel) device_channel, named_user_id
    from unique_events
    where device_channel is not null and named_user_id is not null
    order by device_channel, occurred desc nulls last, id
)

select
    events.*,
    coalesce(events.named_user_id, owners.named_user_id, events.contact_id, events.device_channel) as person_id,
    -- A one-off push is a journey of its own.
    coalesce(events.body_group_id, events.body_push_id) as journey_id,
    -- Name your own goals here. Email and SMS delivery reports are custom events too.
    coalesce(events.type = 'CUSTOM' and events.body_name in ('purchased'), false) as is_conversion
from unique_events as events
left join owners on owners.device_channel = events.device_channel
