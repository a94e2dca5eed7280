version: 2

sources:
  - name: airship
    description: The tables that tap-airship-rtds loads. Only `events` must exist.
    schema: "{{ var('airship_schema', 'airship') }}"
    tables:
      - name: events
        description: Airship's event stream.
        config:
          loaded_at_field: processed
          # Airship keeps events for about 7 days, so the error leaves time to act.
          freshness:
            warn_after: {count: 12, period: hour}
            error_after: {count: 2, period: day}
      - {name: compliance_events, description: "Opt-ins, opt-outs and suppressions of email and SMS."}
      - {name: channels, description: "Each device and address, with its consent."}
      - {name: messages, description: Pushes and groups in the activity log.}
      - {name: automations, description: Names of automations.}
      - {name: experiments, description: Names of A/B tests.}
      - {name: subscription_lists, description: Names of subscription lists.}
