"""A change: its two snapshots and its masked diff, loaded from a scope."""
