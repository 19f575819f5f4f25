"""Encrypted cookies, which let every server read a session that none of them stores."""

import hashlib
import json
from base64 import urlsafe_b64encode
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response


def derive_cipher(client_secret: str, private_key: str) -> Fernet:
    """Make the cookies' cipher from the App's secrets, which all its servers share.

    Whitespace is left out, since two servers may be given the same PEM with different line ends.
    """
    material = "".join(f"panel cookies {client_secret} {private_key}".split())
    key = hashlib.sha256(material.encode()).digest()
    return Fernet(urlsafe_b64encode(key))


class EncryptedCookie:
    """A cookie of a few strings, which the browser can neither read nor change, nor use past its lifetime."""

    def __init__(self, name: str, lifetime_seconds: int, cipher: Fernet, panel_url: str) -> None:
        self.name = name
        self._lifetime_seconds = lifetime_seconds
        self._cipher = cipher
        self._url = urlsplit(panel_url)

    def read(self, request: Request) -> dict[str, str] | None:
        """Return the cookie's values, or None if it is absent, expired or forged."""
        encrypted = request.cookies.get(self.name, "")
        try:
            text = self._cipher.decrypt(encrypted.encode(), ttl=self._lifetime_seconds)
        except InvalidToken:
            return None
        values: dict[str, str] | None = json.loads(text).get(self.name)
        return values

    def write(self, response: Response, values: dict[str, str]) -> None:
        text = json.dumps({self.name: values})  # under its name, so that one cookie cannot pass for another
        encrypted = self._cipher.encrypt(text.encode()).decode()
        self._set(response, encrypted, max_age=self._lifetime_seconds)

    def delete(self, response: Response) -> None:
        self._set(response, "", max_age=0)

    def _set(self, response: Response, value: str, max_age: int) -> None:
        response.set_cookie(
            self.name,
            value,
            max_age=max_age,
            path=self._url.path,
            secure=self._url.scheme == "https",
            httponly=True,
        )
