-- One row for each push, device and channel. An outcome is null where it could not have been seen.

with outcomes as (
    select
        attempts.*,
        -- Whoever answered a message has got it, whatever else was reported.
        attempts.sent and (responses.send_id is not null or not (attempts.rejected or attempts.bounced)) as reached,
        responses.opened is true as opened,
        responses.clicked is true as clicked,
        responses.unsubscribed is true as unsubscribed,
        responses.converted is true as converted,
        responses.conversion_value,
        coalesce(journeys.name, journeys.title, journeys."text") as journey_name,
        coalesce(
            pushes.name, journeys.name, pushes.title, pushes."text", journeys.title, journeys."text"
        ) as message_name
    from {{ ref('int_airship__attempts') }} as attempts
    left join {{ ref('int_airship__responses') }} as responses
        on responses.send_id = attempts.send_id and responses.channel = attempts.channel
    left join {{ ref('airship_messages') }} as pushes on pushes.message_id = attempts.push_id
    left join {{ ref('airship_messages') }} as journeys on journeys.message_id = attempts.journey_id
),

-- With no event of a kind, the tap may not be reading that type, or the goals may be misnamed.
project as (
    select bool_or(action = 'reject') as has_rejections, bool_or(is_conversion) as has_conversions
    from {{ ref('airship_events') }}
),

-- Nor may it be reading the answers on a channel that has never had one.
answered as (
    select distinct channel as answered_channel
    from {{ ref('airship_events') }}
    where action in ('open', 'prefetch', 'click', 'deliver', 'bounce', 'unsubscribe')
        or type = 'IN_APP_MESSAGE_RESOLUTION'
),

-- Where Airship does not say whether it tracks something for a message, one such event proves that it does.
measured as (
    select
        outcomes.*,
        answered_channel is not null as shows_answers,
        case channel
            when 'email' then coalesce(open_tracking, bool_or(opened) over message)
            when 'sms' then as_rcs is true or opened
            else channel in ('push', 'web', 'message_center')
        end as shows_opens,
        channel in ('push', 'web', 'in_app')
            or coalesce(click_tracking, bool_or(clicked) over message) as shows_clicks,
        (channel in ('push', 'web') and has_conversions) or bool_or(converted) over message as shows_conversions,
        channel = 'email' or (channel = 'sms' and bool_or(has_report) over message) as shows_bounces,
        channel in ('push', 'web') and has_rejections as shows_rejections
    from outcomes
    cross join project
    left join answered on answered_channel = channel
    window message as (partition by journey_id, message_name, channel)
)

select
    send_id,
    channel,
    push_id,
    message_name,
    journey_id,
    journey_name,
    variant_id,
    person_id,
    device_channel,
    sent_at,
    sent_at::date as sent_on,
    sent,
    aborted,
    case when rejected or (shows_rejections and not aborted) then rejected and not reached end as rejected,
    case when shows_answers and shows_bounces and sent then bounced and not reached end as bounced,
    reached,
    -- Whoever clicked a link in a message has opened it, even with images turned off.
    case when reached and shows_answers and shows_opens then opened or clicked end as opened,
    -- A notification is opened by clicking it.
    case
        when reached and shows_answers and shows_clicks then clicked or (opened and channel in ('push', 'web'))
    end as clicked,
    case when reached and shows_answers and channel = 'email' then unsubscribed end as unsubscribed,
    case when reached and shows_conversions then converted end as converted,
    case when reached and shows_conversions then coalesce(conversion_value, 0) end as conversion_value
from measured
