"""Every secret that this process knows, so that none can be printed, even if a server echoes it."""

_MASK = "***"
_SHORTEST = 6  # Masking anything shorter would garble ordinary words.
_known: tuple[str, ...] = ()


def remember(secret: str) -> str:
    global _known
    if len(secret) >= _SHORTEST and secret not in _known:
        _known = tuple(sorted((*_known, secret), key=len, reverse=True))
    return secret


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, _MASK)
    return text
