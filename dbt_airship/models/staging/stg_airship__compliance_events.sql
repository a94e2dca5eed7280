{{ config(materialized='ephemeral') }}

{{ airship.loaded('compliance_events', airship.event_columns()) }}
