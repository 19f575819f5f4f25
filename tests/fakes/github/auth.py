"""The App's key, its installation tokens, plain tokens, and what each may do."""

import functools
import secrets
import time
from dataclasses import dataclass

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .messages import ApiError

LEVELS = {None: 0, "read": 1, "write": 2}
TOKEN_SECONDS = 3600
MAX_JWT_SECONDS = 600


@functools.cache
def _app_key():
    # One key a process: making it costs more than most tests do.
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def grants(permissions, need):
    name, level = need.split(":")
    return LEVELS[permissions.get(name)] >= LEVELS[level]


@dataclass
class Token:
    value: str
    installation: int
    expires: float
    repository_ids: set | None  # None: not narrowed
    permissions: dict | None
    person: str | None = None  # whose personal token it is

    def covers(self, repo):
        if self.person:
            return True
        listed = self.repository_ids is None or repo.id in self.repository_ids
        return listed and repo.installation == self.installation


class Auth:
    client_id = "Iv23liFakeClientId"

    def __init__(self, github):
        self._github = github
        self._tokens = {}
        self.owner = "maintainer"
        self.private_key = (
            _app_key()
            .private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            .decode()
        )

    def verify_app(self, header):
        scheme, _, value = header.partition(" ")
        options = {"require": ["iss", "iat", "exp"]}
        try:
            claims = jwt.decode(value, _app_key().public_key(), algorithms=["RS256"], options=options)
        except jwt.InvalidTokenError:
            raise ApiError(401, "A JSON web token could not be decoded") from None
        if scheme.lower() != "bearer" or str(claims["iss"]) not in (str(self._github.app_id), self.client_id):
            raise ApiError(401, "Bad credentials")
        if claims["exp"] > time.time() + MAX_JWT_SECONDS:
            raise ApiError(401, "'Expiration time' claim ('exp') is too far in the future")

    def mint(self, installation, repository_ids=None, permissions=None):
        # Tokens are no longer 40 characters, and hold dots and dashes.
        value = f"ghs_{self._github.app_id}_" + ".".join(secrets.token_urlsafe(45) for _ in range(3))
        token = Token(value, installation, time.time() + TOKEN_SECONDS, repository_ids, permissions)
        self._tokens[value] = token
        return token

    def workflow_token(self, repo, permissions=None):
        """An Action's GITHUB_TOKEN. The fake writes under one name, which from now on is this token's."""
        self._github.bot_login = "github-actions[bot]"
        return self.mint(repo.installation, {repo.id}, permissions).value

    def personal_token(self, login):
        """It sees every repository, and may not write checks. It too takes over the name."""
        self._github.bot_login = login
        value, permissions = f"ghp_{secrets.token_hex(18)}", self._github.permissions | {"checks": "read"}
        self._tokens[value] = Token(value, 0, time.time() + TOKEN_SECONDS, None, permissions, login)
        return value

    def token(self, value):
        token = self._tokens.get(value)
        if token is None or token.expires <= time.time():
            raise ApiError(401, "Bad credentials")
        return token

    def expire_tokens(self):
        self._tokens.clear()

    def allows(self, token, need):
        # Every token can read metadata, however it was narrowed.
        unrestricted = token.permissions is None or need == "metadata:read"
        return grants(self._github.permissions, need) and (unrestricted or grants(token.permissions, need))

    def require(self, token, *alternatives):
        if not any(self.allows(token, need) for need in alternatives):
            accepted = {"X-Accepted-GitHub-Permissions": "; ".join(alternatives).replace(":", "=")}
            raise ApiError(403, "Resource not accessible by integration", headers=accepted)
