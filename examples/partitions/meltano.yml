# Three jobs that share one event stream, and can run at the same time: see docs/scaling.md.
# Meltano keeps state by extractor name, so each partition has its own.
default_environment: prod
environments:
- name: prod
project_id: airship-partitions # Without one, Meltano rewrites this file to add it.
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
    - {name: partition_count, kind: integer}
    - {name: partition_index, kind: integer}
    - {name: omit_nulls, kind: boolean}
    config: {partition_count: 3, omit_nulls: true}
  - {name: airship-0, inherit_from: tap-airship-rtds, config: {partition_index: 0}}
  - {name: airship-1, inherit_from: tap-airship-rtds, config: {partition_index: 1}}
  - {name: airship-2, inherit_from: tap-airship-rtds, config: {partition_index: 2}}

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
  - {name: postgres-2, inherit_from: target-postgres}

jobs:
- {name: events-0, tasks: [airship-0 postgres-0]}
- {name: events-1, tasks: [airship-1 postgres-1]}
- {name: events-2, tasks: [airship-2 postgres-2]}
