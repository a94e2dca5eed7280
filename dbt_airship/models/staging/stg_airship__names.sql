{{ config(materialized='ephemeral') }}

-- What the REST streams call each push and group. Where they differ, the lowest `precedence` wins.

{% set content = {'id': 'text', 'name': 'text', 'title': 'text', 'text': 'text', 'categories': 'text[]'} %}

select id, 'group' as kind, name, title, "text", categories, 1 as precedence
from ({{ airship.loaded('automations', content) }}) as automations

union all
select push_id, 'group', name, null, null, categories, 2
from ({{ airship.loaded('experiments', {'push_id': 'text', 'name': 'text', 'categories': 'text[]'}) }}) as experiments
where push_id is not null

union all
select id, kind, name, title, "text", categories, 3
from ({{ airship.loaded('messages', dict(content, kind='text')) }}) as messages
