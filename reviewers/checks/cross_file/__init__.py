"""Checks that follow the code graph to what a change breaks elsewhere: lost names, imports and calls."""
