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
