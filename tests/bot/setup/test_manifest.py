"""Reading and checking the setup form."""

import pytest

from bot.setup.manifest import Choices
from handlers.github.hosts import Hosts

FORM = {"name": "Reviewer", "public_url": "https://review.example.com"}


@pytest.mark.parametrize(
    ("typed", "problems"),
    [
        ({"public_url": " review.example.com/webhook/ ", "organisation": "@acme"}, []),
        ({"organisation": "https://github.com/orgs/acme/people"}, []),
        ({"organisation": "Acme Labs", "name": "x" * 35}, ["name", "organisation"]),
        *(
            ({"public_url": url}, ["public_url"])
            for url in ("", "ftp://a.b", "a.b/?c", "me:pw@a.b", "http://localhost:8000", "192.168.1.9")
        ),
    ],
)
def test_choices_are_read_as_people_type_them(typed, problems):
    hosts = Hosts.at("github.com")

    choices = Choices.from_form(FORM | typed, hosts)

    assert list(choices.validate(hosts)) == problems
    if not problems:
        assert choices == Choices(**FORM, organisation="acme")
