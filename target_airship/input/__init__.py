"""Bytes → JSON values → the records of each stream. Knows nothing of syncs or of Airship."""
