-- For each journey and variant: who was reached, and what Airship attributes to it.

{{ airship.engagement(['journey_id', 'variant_id'], labels=['journey_name']) }}
