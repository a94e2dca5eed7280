-- For each device, browser or address, and each purpose: whether it may be messaged now.

-- The latest fact of each kind holds. At the same moment, the one that forbids messages does.
with facts as (
    select distinct on (device_channel, fact) *
    from {{ ref('int_airship__consent_facts') }}
    order by device_channel, fact, as_of desc nulls last, holds = (fact <> 'suppressed')
),

sightings as (
    select device_channel, {{ airship.channel_of('device_type') }} as channel, named_user_id,
        device_delivery_address as address, max(occurred) as seen
    from {{ ref('airship_events') }}
    where device_channel is not null and device_type is not null
    group by 1, 2, 3, 4

    union all
    select device_channel, channel, named_user_id, address, occurred
    from {{ ref('int_airship__consent_events') }}
    where device_channel is not null and channel <> 'push'

    union all
    select channel_id, {{ airship.channel_of('device_type') }}, named_user_id, coalesce(email_address, msisdn),
        read_at
    from {{ ref('stg_airship__channels') }}
),

devices as (
    select
        device_channel,
        {%- for column in ['channel', 'named_user_id', 'address'] %}
        {{ airship.first(column, 'seen desc nulls last, ' ~ column) }} as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
    from sightings
    group by device_channel
),

purposes (channel, purpose) as (
    values ('push', 'notifications'), ('web', 'notifications'), ('sms', 'sms'),
        ('email', 'commercial'), ('email', 'transactional')
)

select
    devices.device_channel,
    purposes.purpose,
    devices.channel,
    devices.address,
    devices.named_user_id,
    case
        when uninstall.fact is not null then 'uninstalled'
        when suppression.fact is not null then 'suppressed'
        when choice.holds then 'opted_in'
        when not choice.holds then 'opted_out'
        else 'unknown'
    end as status,
    coalesce(uninstall.as_of, suppression.as_of, choice.as_of) as as_of
from devices
join purposes on purposes.channel = devices.channel
left join facts as choice
    on choice.device_channel = devices.device_channel and choice.fact = purposes.purpose
left join facts as uninstall
    on uninstall.device_channel = devices.device_channel and uninstall.fact = 'installed' and not uninstall.holds
left join facts as suppression
    on suppression.device_channel = devices.device_channel and suppression.fact = 'suppressed' and suppression.holds
