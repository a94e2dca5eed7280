-- For each journey and variant: who was reached, and what Airship attributes to it.
-- Written by scripts/plain_sql.py from dbt_airship. See docs/sql-models.md.

with attempts as (
    -- One row for each push, device and channel that Airship tried, with what it reported about the attempt.

    select
        coalesce(body_push_id, journey_id) || '/' || coalesce(device_channel, person_id) as send_id,
        channel,
        min(coalesce(body_push_id, journey_id)) as push_id,
        coalesce(min(body_group_id), min(journey_id)) as journey_id,
        min(body_variant_id) as variant_id,
        min(device_channel) as device_channel,
        min(person_id) filter (where action in ('send', 'reject', 'abort')) as person_id,
        min(occurred) filter (where action in ('send', 'reject', 'abort')) as sent_at,
        bool_or(action = 'send') as sent,
        bool_or(action = 'reject') as rejected,
        bool_and(action = 'abort') as aborted,
        bool_or(action in ('deliver', 'bounce')) as has_report,
        -- A second try can succeed, and a server can return a message that it had accepted.
        coalesce(
            max(occurred) filter (where action = 'bounce') >= max(occurred) filter (where action = 'deliver'),
            bool_or(action = 'bounce')
        ) as bounced,
        bool_or(body_open_tracking) as open_tracking,
        bool_or(body_click_tracking) as click_tracking,
        bool_or(action = 'deliver' and (body_properties ->> 'is_rcs') = 'true') as as_rcs
    from {{ ref('airship_events') }}
    where action in ('send', 'silent_send', 'reject', 'abort', 'deliver', 'bounce')
        and journey_id is not null
        and person_id is not null
    group by 1, channel
    -- Nobody sees a silent push, and a report whose send was never loaded would distort the rates.
    having bool_or(action = 'send')
        or (bool_or(action in ('reject', 'abort')) and not bool_or(action = 'silent_send'))
),

responses as (
    -- What people did about each attempt. An event that answers no loaded send is left out.

    with sends as (
        select * from attempts where sent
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
),

push_bodies as (
    -- What the latest PUSH_BODY says of each push and group.

    with bodies as (
        select *
        from {{ ref('airship_events') }}
        where type = 'PUSH_BODY' and coalesce(body_message_name, body_title, body_text) is not null
    ),

    subjects as (
        select body_push_id as subject_id, 'push' as kind, 1 as precedence, bodies.*
        from bodies

        union all
        select body_group_id, 'group', case when body_push_id is null then 1 else 2 end, bodies.*
        from bodies
        where body_push_id is null or body_resource <> 'PUSH'

        -- A group with no body of its own, such as a push at local time, has the name that its pushes share.
        union all
        select body_group_id, 'group', 3, bodies.*
        from bodies
        where body_group_id in (
            select body_group_id
            from bodies
            group by body_group_id
            having count(distinct coalesce(body_message_name, body_title, body_text)) = 1
        )
    )

    select distinct on (subject_id)
        subject_id as message_id,
        kind,
        body_message_name as name,
        body_title as title,
        body_text as "text",
        body_campaign_categories as categories
    from subjects
    where subject_id is not null
    order by subject_id, precedence, occurred desc nulls last, id
),

deliveries as (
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
        from attempts as attempts
        left join responses as responses
            on responses.send_id = attempts.send_id and responses.channel = attempts.channel
        left join push_bodies as pushes on pushes.message_id = attempts.push_id
        left join push_bodies as journeys on journeys.message_id = attempts.journey_id
    ),

    -- With no event of a kind, the tap may not be reading that type, or the goals may be misnamed.
    project as (
        select bool_or(action = 'reject') as has_rejections, bool_or(is_conversion) as has_conversions
        from {{ ref('airship_events') }}
    ),

    -- Where Airship does not say whether it tracks something for a message, one such event proves that it does.
    measured as (
        select
            outcomes.*,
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
        case when shows_bounces and sent then bounced and not reached end as bounced,
        reached,
        -- Whoever clicked a link in a message has opened it, even with images turned off.
        case when reached and shows_opens then opened or clicked end as opened,
        -- A notification is opened by clicking it.
        case when reached and shows_clicks then clicked or (opened and channel in ('push', 'web')) end as clicked,
        case when reached and channel = 'email' then unsubscribed end as unsubscribed,
        case when reached and shows_conversions then converted end as converted,
        case when reached and shows_conversions then coalesce(conversion_value, 0) end as conversion_value
    from measured
),

people as (
    select
        journey_id, variant_id, journey_name,
        count(distinct send_id) filter (where sent) as sends,
        count(*) filter (where aborted) as aborts,
        count(*) filter (where rejected) as rejections,
        count(rejected) as could_be_rejected,
        count(*) filter (where bounced) as bounces,
        count(bounced) as could_bounce,
        bool_or(reached) as reached,
        -- Each of these is null if none of the person's deliveries could have shown it.
        bool_or(opened) as opened,
        bool_or(clicked) as clicked,
        bool_or(unsubscribed) as unsubscribed,
        bool_or(converted) as converted,
        sum(conversion_value) as conversion_value
    from deliveries
    group by journey_id, variant_id, journey_name, person_id
)

select
    journey_id, variant_id,
    sum(sends)::bigint as sends,
    count(*) filter (where reached) as people_reached,
    sum(opened::int)::bigint as people_opened,
    sum(converted::int)::bigint as people_converted,
    sum(conversion_value) as conversion_value,
    avg(opened::int) as open_rate,
    avg(converted::int) as conversion_rate,
    sum(clicked::int)::bigint as people_clicked,
    avg(clicked::int) as click_rate,
    sum(unsubscribed::int)::bigint as people_unsubscribed,
    avg(unsubscribed::int) as unsubscribe_rate,
    sum(aborts)::bigint as aborts,
    sum(rejections)::bigint as rejections,
    (sum(rejections))::numeric / nullif(sum(could_be_rejected), 0) as rejection_rate,
    sum(bounces)::bigint as bounces,
    (sum(bounces))::numeric / nullif(sum(could_bounce), 0) as bounce_rate,
    journey_name
from people
group by journey_id, variant_id, journey_name
