# A Meltano project that runs the connectors in this checkout: see docs/meltano.md.
# scripts/plugin_definitions.py rewrites their capabilities and settings.
default_environment: dev
environments:
- {name: dev}
project_id: airship-singer
send_anonymous_usage_stats: false
plugins:
  extractors:
  - name: tap-airship-rtds
    namespace: tap_airship_rtds
    pip_url: -e .
    capabilities: [catalog, state, discover, about, stream-maps, schema-flattening, batch, structured-logging]
    settings:
    - {name: app_key, kind: string}
    - {name: region, kind: string}
    - {name: api_url, kind: string}
    - {name: access_token, kind: string, sensitive: true}
    - {name: master_secret, kind: string, sensitive: true}
    - {name: client_id, kind: string}
    - {name: client_secret, kind: string, sensitive: true}
    - {name: private_key, kind: string, sensitive: true}
    - {name: rest_streams, kind: array}
    - {name: start_date, kind: string}
    - name: start_position
      kind: options
      options:
      - {label: earliest, value: earliest}
      - {label: latest, value: latest}
    - {name: event_types, kind: array}
    - {name: filters, kind: array}
    - {name: partition_count, kind: integer}
    - {name: partition_index, kind: integer}
    - {name: sample_percent, kind: string}
    - {name: max_events_per_run, kind: integer}
    - {name: max_poll_seconds, kind: string}
    - {name: follow, kind: boolean}
    - {name: omit_nulls, kind: boolean}
    - {name: batch_config, kind: object}
    - {name: stream_maps, kind: object}
    - {name: stream_map_config, kind: object}
    - {name: faker_config, kind: object}
    - {name: flattening_enabled, kind: boolean}
    - {name: flattening_max_depth, kind: integer}
    - {name: flattening_max_key_length, kind: integer}
    - {name: flattening_separator, kind: string}
    config: {omit_nulls: true}
  - name: tap-postgres
    namespace: tap_postgres
    pip_url: meltanolabs-tap-postgres~=0.10.0
    capabilities: [catalog, state, discover, activate-version, about, stream-maps, schema-flattening, batch, structured-logging]
    settings:
    - {name: sqlalchemy_url, kind: string, sensitive: true}
    - name: filter_schemas
      kind: array
      value: [public]
  loaders:
  - name: target-airship
    namespace: target_airship
    pip_url: -e .[alerts,postgres]
    capabilities: [about, stream-maps, schema-flattening, batch, activate-version, structured-logging]
    settings:
    - {name: app_key, kind: string}
    - {name: region, kind: string}
    - {name: api_url, kind: string}
    - {name: master_secret, kind: string, sensitive: true}
    - {name: access_token, kind: string, sensitive: true}
    - {name: client_id, kind: string}
    - {name: client_secret, kind: string, sensitive: true}
    - {name: private_key, kind: string, sensitive: true}
    - {name: syncs, kind: array}
    - {name: ledger_url, kind: string, sensitive: true}
    - {name: allow_first_run, kind: boolean}
    - {name: resync, kind: boolean}
    - {name: dry_run, kind: string}
    - name: input_format
      kind: options
      options:
      - {label: auto, value: auto}
      - {label: singer, value: singer}
      - {label: json, value: json}
    - {name: max_rejected_percent, kind: string}
    - {name: concurrency, kind: integer}
    - {name: max_requests_per_second, kind: string}
    - {name: max_retries, kind: integer}
    - {name: request_timeout_seconds, kind: string}
    - {name: rejects_path, kind: string}
    - {name: report_path, kind: string}
    - {name: plan_path, kind: string}
    - {name: history_days, kind: integer}
    - {name: request_log_path, kind: string}
    - {name: alert_urls, kind: array, sensitive: true}
    - {name: stream_maps, kind: object}
    - {name: stream_map_config, kind: object}
    - {name: faker_config, kind: object}
    - {name: flattening_enabled, kind: boolean}
    - {name: flattening_max_depth, kind: integer}
    - {name: flattening_max_key_length, kind: integer}
    - {name: flattening_separator, kind: string}
  - name: target-postgres
    namespace: target_postgres
    pip_url: meltanolabs-target-postgres~=0.8.1
    capabilities: [about, stream-maps, schema-flattening, activate-version, hard-delete, structured-logging]
    settings:
    - {name: sqlalchemy_url, kind: string, sensitive: true}
    - {name: default_target_schema, kind: string, value: airship}
    - {name: validate_records, kind: boolean}
    - {name: use_copy, kind: boolean}
    - {name: stream_maps, kind: object}
    config:
      validate_records: false
      use_copy: true
      stream_maps:
        events: __NULL__
        exact-events: {__source__: events, body_value: int(0) or record.get('body_value')}
    env: {PGTZ: UTC}
