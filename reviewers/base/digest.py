"""Stable hashes, for cache keys, ids and tokens."""

import hashlib


def digest(*parts: object) -> str:
    """Hash the repr of plain values to a short string.

    Stored data and posted markers hold these, so the result for the same values must never change.
    """
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
