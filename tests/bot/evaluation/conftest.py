"""A scripted judge, and files for `eval` and `replay` to read."""

import json
import re

import pytest

from tests.fakes.model import call, diligent


def judge_by_first_word(request):
    """A judge for whom two remarks are the same when their notes begin with the same word."""
    if "match" not in request.tools:
        return diligent(request)
    pairs = []
    for finding, said in first_words(request.section("findings")):
        for reference, meant in first_words(request.section("references")):
            if said == meant:
                pairs.append({"finding": finding, "reference": reference})
    return [call("match", pairs=pairs)]


def first_words(section):
    """Each remark's number, and the first word of its note."""
    return re.findall(r'^[FR](\d+) .*? "(\w+)', section, re.MULTILINE)


@pytest.fixture
def judge(model):
    model.script = judge_by_first_word
    return model


@pytest.fixture
def saved(tmp_path):
    """`saved(name, content)` is the path of a file with that text, or that JSON."""

    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return str(tmp_path / name)

    return save
