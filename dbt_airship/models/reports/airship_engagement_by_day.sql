-- For each day of sending, in UTC, and each channel. An open counts for the day of its send.

{{ airship.engagement(['sent_on', 'channel']) }}
