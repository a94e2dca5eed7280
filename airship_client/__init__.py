"""Airship over HTTP: hosts, credentials, retries and errors. Knows nothing of Singer."""
