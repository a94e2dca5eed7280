# For `meltano add --from-ref`: see docs/meltano.md. Written by scripts/plugin_definitions.py.
# `pip_url` expects this checkout beside your Meltano project, in a folder called airship-singer.
name: tap-airship-rtds
label: Airship RTDS
description: Streams events from Airship's Real-Time Data Streaming API.
namespace: tap_airship_rtds
variant: airship-singer
pip_url: ../airship-singer[alerts,postgres]
executable: tap-airship-rtds
capabilities:
- catalog
- state
- discover
- about
- stream-maps
- schema-flattening
- batch
- structured-logging
settings_group_validation:
- - app_key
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
- name: access_token
  kind: string
  sensitive: true
  description: A Real-Time Data Streaming token. Enables the stream `events`.
- name: master_secret
  kind: string
  sensitive: true
  description: The project's master secret. Enables the stream `compliance_events`, and serves `rest_streams`.
- name: client_id
  kind: string
  description: An OAuth client's ID, for `rest_streams`. Give `client_secret` or `private_key` with it.
- name: client_secret
  kind: string
  sensitive: true
  description: The secret of that OAuth client.
- name: private_key
  kind: string
  sensitive: true
  description: The private key of that OAuth client, as PEM text.
- name: rest_streams
  kind: array
  description: The streams to read from the REST API, such as `messages` and `named_users`. By default, none.
- name: start_date
  kind: string
  description: The first day of `messages` and `daily_totals`, such as 2025-01-31. By default, 90 days before their
    first run.
- name: start_position
  kind: options
  options:
  - label: earliest
    value: earliest
  - label: latest
    value: latest
  value: earliest
  description: Where to begin when there is no saved offset.
- name: event_types
  kind: array
  description: The event types to read, or `all` for every type. By default, the 24 types about messages and consent.
- name: filters
  kind: array
  description: Airship's own filter objects. An event is read if it passes any of them. `event_types` applies to
    each that names no `types`.
- name: partition_count
  kind: integer
  description: Split the stream into this many disjoint parts.
- name: partition_index
  kind: integer
  description: The part that this job reads, counted from 0.
- name: sample_percent
  kind: string
  description: Read a random sample of this size. Not with partitions.
- name: max_events_per_run
  kind: integer
  description: End a stream's run after this many events; 0 for no cap. By default 1,000,000, or 0 with `follow`.
- name: max_poll_seconds
  kind: string
  description: End the run after this many seconds; 0 for no cap. By default 300, or 0 with `follow`.
- name: follow
  kind: boolean
  value: false
  description: Keep reading until signalled.
- name: omit_nulls
  kind: boolean
  value: false
  description: Leave null columns out of records, which makes loading faster.
- name: batch_config
  kind: object
  description: Write JSON Lines files and BATCH messages in place of RECORD messages.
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
