"""Findings that need no model.

Each check is a module or folder here, and is listed in `run.py`. All yield the types in `results.py`.
One that scans whole files (`scanning.py`) lets `introduced.py` keep only the problems that are new:
`conflicts.py` is the shortest example.
"""
