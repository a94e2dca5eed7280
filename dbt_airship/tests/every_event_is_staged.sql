-- Only a warning, since a load that runs beside dbt adds events after they were staged.
{{ config(severity='warn') }}

select events.id
from {{ source('airship', 'events') }} as events
where not exists (
    select 1 from {{ ref('stg_airship__events') }} as staged where staged.id = cast(events.id as text)
)
