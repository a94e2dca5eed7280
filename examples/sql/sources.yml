version: 2

sources:
  - name: airship
    schema: airship # The loader's default_target_schema.
    tables:
      - name: events
        description: Loaded by tap-airship-rtds.
