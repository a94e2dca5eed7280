-- Everything that Airship has said about a device: whether it is `installed` or `suppressed`, and whether
-- it has opted in to a purpose (`notifications`, `sms`, `commercial` or `transactional`), and as of when.

{% set dated_purposes = {'commercial': 'commercial_', 'transactional': 'transactional_', 'sms': ''} %}

with events as (
    select *, properties ->> 'action' as action, properties ->> 'suppression_state' as suppression_state
    from {{ ref('int_airship__consent_events') }}
    where device_channel is not null
),

app_events as (
    select device_channel, type, occurred, device_push_opt_in
    from {{ ref('airship_events') }}
    where device_channel is not null and {{ airship.channel_of('device_type') }} in ('push', 'web')
),

channels as (
    select *, {{ airship.channel_of('device_type') }} as channel from {{ ref('stg_airship__channels') }}
)

-- Apps and browsers state their permission in every event.
select device_channel, 'notifications' as fact, device_push_opt_in as holds, max(occurred) as as_of
from app_events
where device_push_opt_in is not null
group by device_channel, device_push_opt_in

union all
select device_channel, 'installed', type <> 'UNINSTALL', max(occurred)
from app_events
where type in ('UNINSTALL', 'FIRST_OPEN', 'OPEN', 'WEB_SESSION')
group by device_channel, type <> 'UNINSTALL'

-- Consent counts from the date that it carries, so an old opt-in that is imported today undoes no opt-out.
{% for purpose, prefix in dated_purposes.items() %}
{% for choice in ['opted_in', 'opted_out'] %}
union all
select device_channel, '{{ purpose }}', {{ choice == 'opted_in' }}, (properties ->> '{{ prefix ~ choice }}')::timestamp
from events
where channel = '{{ 'sms' if purpose == 'sms' else 'email' }}'
    and (properties ->> '{{ prefix ~ choice }}') like '____-__-__T%'

union all
select channel_id, '{{ purpose }}', {{ choice == 'opted_in' }}, {{ purpose }}_{{ choice }}
from channels
where {{ purpose }}_{{ choice }} is not null
{% endfor %}
{% endfor %}

-- An unsubscribe that names lists is from those lists alone.
union all
select device_channel, 'commercial', false, occurred
from events
where channel = 'email' and coalesce(array_length(canceled, 1), 0) + coalesce(array_length(enrolled, 1), 0) = 0
    and (
        event_type in ('link_unsubscribe', 'list_unsubscribe', 'spam_complaint')
        or (properties ->> 'registration_type') = 'unsubscribe'
    )

union all
select device_channel, 'commercial', false, occurred
from {{ ref('airship_events') }}
where action = 'unsubscribe' and device_channel is not null

union all
select device_channel, 'sms', event_type = 'mobile_opt_in', occurred
from events
where event_type in ('mobile_opt_in', 'mobile_opt_out', 'opted_out')

union all
select device_channel, 'installed', event_type in ('mobile_opt_in', 'registration'), occurred
from events
where channel = 'sms' and (event_type in ('mobile_opt_in', 'registration', 'uninstall') or action = 'uninstalled')

-- A complaint about commercial email stops only commercial email.
union all
select device_channel, 'commercial', false, occurred
from events
where suppression_state = 'commercial_spam_complaint'

union all
select device_channel, 'suppressed', suppression_state <> 'none', occurred
from events
where suppression_state <> 'commercial_spam_complaint'

-- These classes of bounce mean that the address will never take mail.
union all
select device_channel, 'suppressed', true, occurred
from events
where action = 'suppressed' or (event_type = 'bounce' and (properties ->> 'bounce_class') in ('10', '30', '90'))

union all
select device_channel, 'suppressed', false, occurred
from events
where 'suppression_removed' in (event_type, action)

-- The `channels` stream is true as of its reading, or else as of the device's last contact with Airship.
union all
select channel_id, 'notifications', opt_in, read_at
from channels
where channel in ('push', 'web') and opt_in is not null

union all
select channel_id, 'sms', false, read_at
from channels
where channel = 'sms' and not opt_in and (sms_opted_out is null or sms_opted_out < sms_opted_in)

union all
select channel_id, 'installed', installed is not false and _sdc_deleted_at is null, read_at
from channels

union all
select channel_id, 'commercial', false, read_at
from channels
where suppression_state = 'commercial_spam_complaint'

union all
select channel_id, 'suppressed', suppression_state <> 'none', read_at
from channels
where suppression_state <> 'commercial_spam_complaint'
