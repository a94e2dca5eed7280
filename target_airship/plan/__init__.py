"""Deciding what a window means for Airship, and writing that down before any request. Nothing here sends."""
