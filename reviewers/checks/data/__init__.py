"""Syntax errors and duplicate keys in JSON, YAML and TOML: a module for each, listed in `check.py`."""
