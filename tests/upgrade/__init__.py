"""Opens what earlier releases stored, and carries on with it.

Each folder here holds what one release left behind, as written by `capture.py`. Never edit or recapture
one: users have that data. If a test fails, keep the stored format or add a migration.

These tests import nothing from the product, so that they outlive any rearrangement of it.
"""
