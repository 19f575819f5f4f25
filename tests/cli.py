"""Fixtures that run the `linepin` command, in this process or in its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from bot.cli import main
from tests.fakes.model import FakeModel
from tests.process import LINEPIN, clean_environment


@dataclass
class Ran:
    """A finished command: its exit code and its output."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def environment(monkeypatch, tmp_path):
    """`environment(NAME="value")` sets variables; none of the developer's own are set."""
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    set_variables(LINEPIN_DATA_DIR=tmp_path / "data")
    return set_variables


@pytest.fixture
def model(environment):
    with FakeModel() as model:
        environment(**model.environment)
        yield model


@pytest.fixture
def linepin(checkout, environment, monkeypatch, capsys):
    """The command's entry point in this process, which saves seconds of imports a run."""
    monkeypatch.chdir(checkout.path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["linepin", *arguments])
        try:
            status = main()
        except SystemExit as exit:
            status = exit.code
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def process(checkout, environment):
    """The installed command, in a process of its own."""

    def run(*arguments, stdout=subprocess.PIPE):
        command = [LINEPIN, *arguments]
        done = subprocess.run(command, cwd=checkout.path, stdout=stdout, stderr=subprocess.PIPE, text=True)
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
