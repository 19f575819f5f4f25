"""The wheel's layout, from its recipe: building it would need the network."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def test_the_wheel_holds_one_name_and_its_launcher_runs_our_packages(tmp_path):
    recipe = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    packages = {marker.parent.name for marker in PROJECT.glob("*/__init__.py")} - {"tests"}
    assert set(recipe["only-include"]) == set(recipe["sources"]) == packages
    for source, target in recipe["sources"].items():
        shutil.copytree(PROJECT / source, tmp_path / target)
    for source, target in recipe["force-include"].items():
        shutil.copy(PROJECT / source, tmp_path / target)
    assert [entry.name for entry in tmp_path.iterdir()] == ["linepin"]

    (tmp_path / "bot.py").write_text("raise SystemExit(99)\n")
    command = [sys.executable, "-S", "-c", "import linepin; linepin.main()", "--help"]
    assert "review" in subprocess.check_output(command, cwd=tmp_path, text=True)
