-- The events of both streams that speak of consent or of subscription lists.

{% for model in ['stg_airship__events', 'stg_airship__compliance_events'] %}
select
    id,
    type,
    occurred,
    named_user_id,
    contact_id,
    device_channel,
    {{ airship.channel_of('device_type') }} as channel,
    coalesce(body_identifiers ->> 'address', body_identifiers ->> 'msisdn', device_delivery_address) as address,
    body_event_type as event_type,
    body_properties as properties,
    body_scope as scope,
    body_enrolled as enrolled,
    body_canceled as canceled,
    body_current as current_lists
from {{ ref(model) }}
where type in ('COMPLIANCE', 'SUBSCRIPTION', 'SUBSCRIPTION_LIST')
{{ 'union all' if not loop.last }}
{% endfor %}
