{{ config(materialized='ephemeral') }}

select id, max(name) as name
from ({{ airship.loaded('subscription_lists', {'id': 'text', 'name': 'text'}) }}) as lists
group by id
