"""One module for each thing that Linepin does on a pull request."""
