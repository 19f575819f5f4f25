"""`make demo` runs, and shows what it promises."""

import subprocess
import sys
from pathlib import Path

from tests.process import clean_environment


def test_the_demo_finds_a_forgotten_caller_and_confirms_a_large_change_with_no_model():
    shown = subprocess.check_output(
        [sys.executable, "-m", "tests.demo"],
        cwd=Path(__file__).parents[2],
        env=clean_environment() | {"COLUMNS": "110"},
        text=True,
    )

    flawed, _, large = shown.partition("2. A pull request")
    gated, _, confirmed = large.partition("3. A maintainer")
    assert "Pinned to shop/prices.py" in flawed and "shop/checkout.py:5" in flawed
    assert "Linepin: action_required" in gated and "Pinned" not in gated
    assert "Pinned to regions/r45.json" in confirmed and "Linepin: neutral" in confirmed
