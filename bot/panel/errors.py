"""The error that any part of the panel raises to show a message in place of the page."""


class PageError(Exception):
    """Shown as a page of its own, with a sign-in button if `sign_in_url` is given."""

    def __init__(self, status: int, title: str, advice: str, sign_in_url: str | None = None) -> None:
        self.status = status
        self.title = title
        self.advice = advice
        self.sign_in_url = sign_in_url
