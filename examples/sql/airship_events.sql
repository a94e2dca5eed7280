-- One row for each event, with what it means, and the person and the journey that it belongs to.
-- Written by scripts/plain_sql.py from dbt_airship. See docs/sql-models.md.

with unique_events as (
    -- A loader that appends holds an event twice if Airship repeated it or a run was cut short.
    select distinct on (id) *
    from {{ source('airship', 'events') }}
    order by id, processed, "offset"
),

device_owners as (
    -- Who last used each device, for its events that name nobody.
    select distinct on (device_channel) device_channel, named_user_id, contact_id
    from unique_events
    where device_channel is not null and coalesce(named_user_id, contact_id) is not null
    order by device_channel, named_user_id is null, occurred desc nulls last, id
),

events as (
    select
        *,
        case
            when starts_with(type, 'IN_APP_') then 'in_app'
            when starts_with(type, 'RICH_') then 'message_center'
            else case lower(device_type)
                when 'web' then 'web'
                when 'email' then 'email'
                when 'sms' then 'sms'
                when 'open' then 'open_channel'
                else 'push'
            end
        end as channel,
        case
            when type = 'SEND' and not body_alerting
                and coalesce(device_type, '') not in ('EMAIL', 'SMS') then 'silent_send'
            when type in ('SEND', 'IN_APP_MESSAGE_DISPLAY', 'RICH_DELIVERY') then 'send'
            when type in ('CONTROL', 'IN_APP_MESSAGE_CONTROL', 'RICH_CONTROL') then 'hold_out'
            when type = 'SEND_REJECTED' then 'reject'
            when type = 'SEND_ABORTED' then 'abort'
            when type in ('OPEN', 'WEB_CLICK', 'RICH_READ') then 'open'
            when type = 'SHORT_LINK_CLICK' then 'click'
            when type = 'IN_APP_MESSAGE_RESOLUTION'
                and body_type in ('BUTTON_CLICK', 'MESSAGE_CLICK') then 'click'
            when type = 'CUSTOM' and device_type = 'EMAIL' then case
                -- Apple's mail service loads images, and so reports an open, whether or not anyone reads the email.
                when body_name in ('open', 'initial_open')
                    and (body_properties ->> 'is_prefetched') = 'true' then 'prefetch'
                when body_name in ('open', 'initial_open') then 'open'
                when body_name = 'delivery' then 'deliver'
                when body_name in ('click', 'bounce', 'unsubscribe') then body_name
            end
            when type = 'CUSTOM' and device_type = 'SMS' then case
                when body_name = 'read' then 'open'
                when body_name = 'delivered' then 'deliver'
                when body_name in ('aborted', 'rejected', 'failed', 'expired', 'undeliverable', 'deleted')
                    then 'bounce'
            end
        end as action
    from unique_events
)

select
    events.*,
    coalesce(
        events.named_user_id, owners.named_user_id, events.contact_id, owners.contact_id, events.device_channel
    ) as person_id,
    -- A one-off push is a journey of its own.
    coalesce(body_group_id, body_push_id, body_app_defined_id) as journey_id,
    -- Your goals are named here. Airship's reports on emails and SMS are custom events too, but have an action.
    coalesce(type = 'CUSTOM' and action is null and body_name in ('purchased'), false)
        as is_conversion
from events
left join device_owners as owners on owners.device_channel = events.device_channel
