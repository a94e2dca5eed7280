"""From records to staged lines."""
