import json
import re

import pytest

from tests.fakes.model import call, diligent


def judging(request):
    """A judge for whom two remarks are the same when their notes begin with the same word."""
    if "match" not in request.tools:
        return diligent(request)
    findings, references = (
        re.findall(r'^[FR](\d+) .*? "(\w+)', request.section(tag), re.MULTILINE)
        for tag in ("findings", "references")
    )
    pairs = [
        {"finding": f, "reference": r} for f, said in findings for r, meant in references if said == meant
    ]
    return [call("match", pairs=pairs)]


@pytest.fixture
def judge(model):
    model.script = judging
    return model


@pytest.fixture
def saved(tmp_path):
    """`saved(name, content)` is the path of a file with that text, or that JSON."""

    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return str(tmp_path / name)

    return save
