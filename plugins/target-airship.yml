# For `meltano add --from-ref`: see docs/meltano.md. Written by scripts/plugin_definitions.py.
# `pip_url` expects this checkout beside your Meltano project, in a folder called airship-singer.
name: target-airship
label: Airship
description: 'Syncs warehouse rows into Airship: users, tags, lists, events and pushes.'
namespace: target_airship
variant: airship-singer
pip_url: ../airship-singer[alerts,postgres]
executable: target-airship
capabilities:
- about
- stream-maps
- schema-flattening
- batch
- activate-version
- structured-logging
settings_group_validation:
- - app_key
  - syncs
settings:
- name: app_key
  kind: string
  description: The app key of your Airship project.
- name: region
  kind: string
  value: us
  description: Where the project is hosted.
- name: api_url
  kind: string
  description: Replaces every Airship host, for a proxy or the sandbox. Plain http is for loopback only.
- name: master_secret
  kind: string
  sensitive: true
  description: The project's master secret. Give one kind of credentials.
- name: access_token
  kind: string
  sensitive: true
  description: A bearer token.
- name: client_id
  kind: string
  description: An OAuth client's ID; give `client_secret` or `private_key` with it.
- name: client_secret
  kind: string
  sensitive: true
  description: The OAuth client's secret.
- name: private_key
  kind: string
  sensitive: true
  description: The OAuth client's private key, as PEM text.
- name: syncs
  kind: array
  description: What to send where.
- name: ledger_url
  kind: string
  sensitive: true
  description: 'Where the ledger is: SQLite or PostgreSQL. Defaults to SQLite in your data folder.'
- name: allow_first_run
  kind: boolean
  value: false
  description: Let syncs that need a history start without one. Give it once.
- name: resync
  kind: boolean
  value: false
  description: Turn on `resync` for every sync.
- name: dry_run
  kind: string
  value: false
  description: Show the plan, and change nothing in Airship or the ledger.
- name: input_format
  kind: options
  options:
  - label: auto
    value: auto
  - label: singer
    value: singer
  - label: json
    value: json
  value: auto
  description: What the input is.
- name: max_rejected_percent
  kind: string
  value: 10
  description: A sync fails if more than this share of its rows is rejected. Ten rejected rows or fewer fail it
    only if it has no others.
- name: concurrency
  kind: integer
  value: 32
  description: The most requests in flight.
- name: max_requests_per_second
  kind: string
  description: A limit on the rate of requests.
- name: max_retries
  kind: integer
  value: 5
  description: Retries of a request that is safe to repeat.
- name: request_timeout_seconds
  kind: string
  value: 60
  description: How long to wait for an answer.
- name: rejects_path
  kind: string
  description: A JSON Lines file to which rejected and in-doubt rows are added.
- name: report_path
  kind: string
  description: A file for the run's summary as JSON.
- name: plan_path
  kind: string
  description: A JSON Lines file for the changes of a dry run or a tripped guard, and for an audit's findings.
- name: history_days
  kind: integer
  value: 30
  description: How long the ledger keeps history; 0 keeps none.
- name: request_log_path
  kind: string
  description: A JSON Lines file to which every request and response is added.
- name: alert_urls
  kind: array
  sensitive: true
  description: Apprise URLs to notify of a failure or new rejections.
- name: stream_maps
  kind: object
  description: Config object for stream maps capability. For more information check out [Stream Maps](https://sdk.meltano.com/en/latest/stream_maps.html).
- name: stream_map_config
  kind: object
  description: User-defined config values to be used within map expressions.
- name: faker_config
  kind: object
  description: Config for the [`Faker`](https://faker.readthedocs.io/en/master/) instance variable `fake` used within
    map expressions. Only applicable if the plugin specifies `faker` as an additional dependency (through the `singer-sdk`
    `faker` extra or directly).
- name: flattening_enabled
  kind: boolean
  description: '''True'' to enable schema flattening and automatically expand nested properties.'
- name: flattening_max_depth
  kind: integer
  description: The max depth to flatten schemas.
- name: flattening_max_key_length
  kind: integer
  description: The maximum length of a flattened key.
- name: flattening_separator
  kind: string
  description: The separator to use when flattening keys.
