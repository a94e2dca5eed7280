{{ config(materialized='ephemeral') }}

-- What people did about each attempt. An event that answers no loaded send is left out.

with sends as (
    select * from {{ ref('int_airship__attempts') }} where sent
),

responses as (
    select
        id, occurred, action, channel, is_conversion, body_value, person_id, journey_id,
        body_variant_id as variant_id,
        coalesce(body_push_id, journey_id) as push_id,
        coalesce(body_push_id, journey_id) || '/' || coalesce(device_channel, person_id) as send_id
    from {{ ref('airship_events') }}
    where journey_id is not null and (is_conversion or action in ('open', 'click', 'unsubscribe'))
),

-- An event may name its push and leave out the push's group.
journeys as (
    select push_id, min(journey_id) as journey_id from sends group by push_id
),

-- One push can reach a device on several channels. A conversion counts for one of them.
on_the_same_device as (
    select distinct on (responses.id)
        responses.*,
        coalesce(journeys.journey_id, responses.journey_id) as known_journey_id,
        sends.channel as send_channel
    from responses
    left join journeys on journeys.push_id = responses.push_id
    left join sends on sends.send_id = responses.send_id
        and (sends.channel = responses.channel or responses.is_conversion)
    order by responses.id, sends.channel <> responses.channel, sends.channel
),

-- Otherwise it answers the same push on the person's other device, or the journey's last send before it.
elsewhere as (
    select distinct on (others.id)
        sends.send_id, sends.channel, others.action, others.is_conversion, others.body_value
    from on_the_same_device as others
    join sends on sends.journey_id = others.known_journey_id and sends.person_id = others.person_id
    where others.send_channel is null
        and (sends.channel = others.channel or others.is_conversion)
        and (sends.variant_id = others.variant_id) is not false
        and (sends.push_id = others.push_id or sends.sent_at <= others.occurred)
    order by others.id, sends.push_id <> others.push_id, sends.sent_at desc, sends.send_id, sends.channel
),

matched as (
    select * from elsewhere
    union all
    select send_id, send_channel, action, is_conversion, body_value
    from on_the_same_device
    where send_channel is not null
)

select
    send_id,
    channel,
    bool_or(action = 'open') as opened,
    bool_or(action = 'click') as clicked,
    bool_or(action = 'unsubscribe') as unsubscribed,
    bool_or(is_conversion) as converted,
    sum(body_value) filter (where is_conversion) as conversion_value
from matched
group by send_id, channel
