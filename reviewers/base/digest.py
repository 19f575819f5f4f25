import hashlib


def digest(*parts: object) -> str:
    """A short, stable name for plain values. Stored data and posted markers hold these."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
