-- For each message and channel. A journey's pushes that share a name are one message.

{{ airship.engagement(['journey_id', 'journey_name', 'message_name', 'channel']) }}
