"""A script for the fake model that knows some mistakes by sight, as the doctor's sample calls for."""

import re

from tests.fakes.model import finding, finish, reviewing

# In the order of the sample. The first and the last are the plain ones.
DEFECTS = (r"/ \(len\(\w+\) - 1\)", r"\)\.seconds", r"reading\.value\)\[:count\]", r"celsius >= 0")


def finds(*patterns, severity="high"):
    """A script whose reviewer reports each added line that one of the patterns matches."""

    def script(request):
        findings = []
        for path, diff in request.diffs.items():
            for line, code in re.findall(r"^(\d+)\+(.*)$", diff, re.MULTILINE):
                if any(re.search(pattern, code) for pattern in patterns):
                    findings.append(finding(path, code, severity, f"Wrong on line {line}", line=int(line)))
        return [*findings, finish()]

    return reviewing(script)
