"""One module for each `linepin` command, with a `run` function. It is imported only when it runs."""
