"""Getting a server ready: the pages that create its App, and the checks of `linepin doctor`."""
