# Dagster's own settings. It reads them from the folder that DAGSTER_HOME names.
storage:
  postgres:
    postgres_url: {env: DAGSTER_DATABASE_URL}

concurrency:
  runs:
    tag_concurrency_limits:
      - {key: airship/pipeline, limit: 1}

# Ends a run that never started or never finishes, which would otherwise hold the only place for ever.
run_monitoring:
  enabled: true
  cancel_timeout_seconds: 180
  max_runtime_seconds: 21600

telemetry:
  enabled: false
