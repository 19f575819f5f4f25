"""A graph of symbols over the base and head snapshots, worked out only as far as it is asked.

`graph.Graph` is the entry point. `impact` and `evidence/` draw on it to brief a reviewer. Under it, `lookup/`
follows names across files, `syntax/` reads one file, and `languages/` is the place to add a language.
"""
