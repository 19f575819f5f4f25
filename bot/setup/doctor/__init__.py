"""The checks that `linepin doctor` runs."""
