"""What the connectors are measured against: the same jobs, done the ordinary way."""
