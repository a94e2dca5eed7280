"""How the ledger knows someone again without being able to say who they are."""

from hashlib import sha256

HASH_LENGTH = 32


def hashed(text: str) -> str:
    """SHA-256, because PostgreSQL has it built in."""
    return sha256(text.encode()).hexdigest()[:HASH_LENGTH]
