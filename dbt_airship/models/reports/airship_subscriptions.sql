-- For each subscriber and list that an event has named: whether they are on it now.

-- A change that has a scope is to a person's subscriptions. Any other is to one device's.
with events as (
    select
        *,
        case
            when scope is null then coalesce(device_channel, named_user_id, contact_id)
            else coalesce(named_user_id, contact_id, device_channel)
        end as subscriber_id,
        coalesce(scope, 'device') as subscriber_scope
    from {{ ref('int_airship__consent_events') }}
),

changes as (
    {%- for lists in ['enrolled', 'current_lists', 'canceled'] %}
    select subscriber_id, subscriber_scope, named_user_id, occurred, unnest({{ lists }}) as list_id,
        {{ lists != 'canceled' }} as enrolled
    from events
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

latest as (
    select distinct on (subscriber_id, subscriber_scope, list_id) *
    from changes
    where subscriber_id is not null
    order by subscriber_id, subscriber_scope, list_id, occurred desc nulls last, enrolled, named_user_id
),

-- An event that gives all of a subscriber's lists ends the subscriptions that it leaves out.
full_listings as (
    select subscriber_id, subscriber_scope, max(occurred) as occurred
    from events
    where current_lists is not null
    group by subscriber_id, subscriber_scope
)

select
    latest.subscriber_id,
    latest.subscriber_scope as scope,
    latest.list_id,
    lists.name as list_name,
    latest.named_user_id,
    latest.enrolled and (full_listings.occurred > latest.occurred) is not true as is_subscribed,
    greatest(latest.occurred, full_listings.occurred) as as_of
from latest
left join full_listings
    on full_listings.subscriber_id = latest.subscriber_id and full_listings.subscriber_scope = latest.subscriber_scope
left join {{ ref('stg_airship__subscription_lists') }} as lists on lists.id = latest.list_id
