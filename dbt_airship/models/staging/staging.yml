version: 2

models:
  - name: stg_airship__events
    description: Each event once, with every column of the tap. Times are in UTC.
    columns:
      - name: id
        description: The event's ID.
        data_tests: [unique, not_null]
