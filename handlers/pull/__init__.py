"""One pull request's job: its stored state, its code, and the decisions about it."""
