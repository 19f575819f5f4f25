"""The error that is reported to the user as a message, without a traceback."""


class InputError(Exception):
    """Something the user can fix: a bad revision or setting, a change past a limit."""
