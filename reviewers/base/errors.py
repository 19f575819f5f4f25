class InputError(Exception):
    """Something the user can mend: a bad revision or setting, a change past a limit."""
