-- A goal that no event has is probably misspelt. Set `airship_goals` to your own custom events.
{{ config(severity='warn') }}

select goal
from unnest(array[{{ airship.literals(var('airship_goals')) }}]::text[]) as goals (goal)
where goal is not null
    and not exists (select 1 from {{ ref('airship_events') }} where is_conversion and body_name = goal)
