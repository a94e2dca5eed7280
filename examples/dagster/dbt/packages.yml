packages:
  - local: ../../../dbt_airship
