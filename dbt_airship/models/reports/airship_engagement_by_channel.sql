-- For each channel, over all time.

{{ airship.engagement(['channel']) }}
