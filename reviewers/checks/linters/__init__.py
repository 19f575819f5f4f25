"""The correctness and security rules of other people's linters: a module for each, listed in `check.py`."""
