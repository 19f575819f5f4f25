"""A finding, and how it is pinned to lines of code."""
