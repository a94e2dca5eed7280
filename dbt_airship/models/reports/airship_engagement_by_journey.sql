-- For each journey, over all its steps, variants and channels.

{{ airship.engagement(['journey_id', 'journey_name']) }}
