"""The conventions that people taught a repository with `/review remember`."""

from sqlalchemy import Engine, select

from bot.store.schema import conventions
from bot.store.statements import threaded
from handlers.github.payloads import Repo
from handlers.pull.services import Convention


class SqlConventions:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @threaded
    def for_repository(self, repo: Repo) -> list[Convention]:
        columns = conventions.c["number", "text", "author"]
        query = select(*columns).filter_by(repository_id=repo.id).order_by("number")
        with self._engine.connect() as connection:
            return [Convention(*row) for row in connection.execute(query)]

    @threaded
    def add(self, repo: Repo, text: str, author: str) -> None:
        row = {"repository_id": repo.id, "installation": repo.installation, "text": text, "author": author}
        with self._engine.begin() as connection:
            connection.execute(conventions.insert(), row)

    @threaded
    def remove(self, repo: Repo, number: int) -> None:
        with self._engine.begin() as connection:
            connection.execute(conventions.delete().filter_by(repository_id=repo.id, number=number))
