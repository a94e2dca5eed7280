-- Who last used each device, for its events that name nobody.
select distinct on (device_channel) device_channel, named_user_id, contact_id
from {{ ref('stg_airship__events') }}
where device_channel is not null and coalesce(named_user_id, contact_id) is not null
order by device_channel, named_user_id is null, occurred desc nulls last, id
