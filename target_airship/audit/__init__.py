"""Comparing what Airship has with what the ledger says it was sent."""
