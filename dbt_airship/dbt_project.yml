# Reports on the tables that tap-airship-rtds loads: see docs/sql-models.md.
name: airship
version: 1.0.0
config-version: 2
require-dbt-version: [">=1.10.5", "<2.0.0"]

models:
  airship:
    +materialized: table
    +pre-hook: "{{ airship.plan_for_whole_tables() }}"

# A project overrides these under its own `vars`.
vars:
  airship_schema: airship
  airship_goals: [purchased]
  airship_conversion_days: 7
  airship_min_outcomes: 30
  airship_count_prefetched_opens: false
