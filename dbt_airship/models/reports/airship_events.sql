{{ config(materialized='view') }}

-- One row for each event, with what it means, and the person and the journey that it belongs to.

with events as (
    select
        *,
        case
            when starts_with(type, 'IN_APP_') then 'in_app'
            when starts_with(type, 'RICH_') then 'message_center'
            else {{ airship.channel_of('device_type') | indent(8) }}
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
                {%- if var('airship_count_prefetched_opens') | string | lower != 'true' %}
                -- Apple's mail service loads images, and so reports an open, whether or not anyone reads the email.
                when body_name in ('open', 'initial_open')
                    and (body_properties ->> 'is_prefetched') = 'true' then 'prefetch'
                {%- endif %}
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
    from {{ ref('stg_airship__events') }}
)

select
    events.*,
    coalesce(
        events.named_user_id, owners.named_user_id, events.contact_id, owners.contact_id, events.device_channel
    ) as person_id,
    -- A one-off push is a journey of its own.
    coalesce(body_group_id, body_push_id, body_app_defined_id) as journey_id,
    -- Your goals are named here. Airship's reports on emails and SMS are custom events too, but have an action.
    coalesce(type = 'CUSTOM' and action is null and body_name in ({{ airship.literals(var('airship_goals')) }}), false)
        as is_conversion
from events
left join {{ ref('int_airship__device_owners') }} as owners on owners.device_channel = events.device_channel
