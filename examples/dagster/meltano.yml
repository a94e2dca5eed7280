# The jobs that definitions.py runs: see README.md.
default_environment: prod
environments:
- name: prod
project_id: airship-dagster # Without one, Meltano rewrites this file to add it.
send_anonymous_usage_stats: false

plugins:
  extractors:
  - name: tap-airship-rtds
    namespace: tap_airship_rtds
    pip_url: ../..
    capabilities: [catalog, state, discover]
    # plugins/tap-airship-rtds.yml declares the other settings.
    settings:
    - {name: app_key, kind: string}
    - {name: region, kind: string}
    - {name: api_url, kind: string}
    - {name: access_token, kind: string, sensitive: true}
    - {name: master_secret, kind: string, sensitive: true}
    - {name: partition_count, kind: integer}
    - {name: partition_index, kind: integer}
    - {name: omit_nulls, kind: boolean}
    - {name: rest_streams, kind: array}
    config: {omit_nulls: true}
  # Meltano keeps state by extractor name, so each partition has its own.
  - name: airship-0
    inherit_from: tap-airship-rtds
    config: {partition_count: 2, partition_index: 0}
    select: [events.*]
  - name: airship-1
    inherit_from: tap-airship-rtds
    config: {partition_count: 2, partition_index: 1}
    select: [events.*]
  - name: airship-others
    inherit_from: tap-airship-rtds
    config:
      rest_streams: [messages, automations, experiments, subscription_lists]
    select: ["*.*", "!events.*"]

  - name: tap-postgres
    namespace: tap_postgres
    pip_url: meltanolabs-tap-postgres~=0.10.0
    capabilities: [catalog, state, discover]
    settings:
    - {name: sqlalchemy_url, kind: string, sensitive: true}
    config:
      filter_schemas: [analytics]
    select: [analytics-engaged_users.*]

  loaders:
  - name: target-postgres
    namespace: target_postgres
    pip_url: meltanolabs-target-postgres~=0.8.1
    settings:
    - {name: sqlalchemy_url, kind: string, sensitive: true}
    - {name: validate_records, kind: boolean}
    - {name: use_copy, kind: boolean}
    - {name: stream_maps, kind: object}
    # For speed, times in UTC and exact numbers: see "Loading PostgreSQL" in docs/tap.md.
    env: {PGTZ: UTC}
    config:
      default_target_schema: airship
      validate_records: false
      use_copy: true
      stream_maps:
        events: __NULL__
        exact-events: {__source__: events, body_value: int(0) or record.get('body_value')}
  # Runs of one loader share a folder of working files, so each job has a loader of its own.
  - {name: postgres-0, inherit_from: target-postgres}
  - {name: postgres-1, inherit_from: target-postgres}
  - {name: postgres-others, inherit_from: target-postgres}

  - name: target-airship
    namespace: target_airship
    pip_url: ../..[postgres]
    # plugins/target-airship.yml declares the other settings.
    settings:
    - {name: app_key, kind: string}
    - {name: region, kind: string}
    - {name: api_url, kind: string}
    - {name: master_secret, kind: string, sensitive: true}
    - {name: ledger_url, kind: string, sensitive: true}
    - {name: allow_first_run, kind: boolean}
    - {name: syncs, kind: array}
    config:
      syncs:
      - name: engaged_tag
        stream: analytics-engaged_users
        type: tags
        mode: mirror
        values: {group: loyalty, tags: [engaged]}

jobs:
- {name: events-0, tasks: [airship-0 postgres-0]}
- {name: events-1, tasks: [airship-1 postgres-1]}
- {name: names-and-consent, tasks: [airship-others postgres-others]}
- {name: engaged-tag, tasks: [tap-postgres target-airship]}
