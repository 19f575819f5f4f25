"""`make demo`: the real server reviews two pull requests on the test suite's local GitHub.

Nothing is scripted. With LINEPIN_MODEL set, that model reads the code; without, the model-free checks do.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.syntax import Syntax
from rich.text import Text

from bot.settings.engine import Settings
from tests.fakes.github import FakeGitHub
from tests.process import Server

PRICES = """\
def with_tax(amount):
    return round(amount * 1.2, 2)


def discounted(amount, percent):
    return amount * (1 - percent / 100)
"""
CHECKOUT = """\
from shop.prices import discounted, with_tax


def total(cart, percent):
    return with_tax(discounted(sum(cart), percent))
"""
# Three flaws. `checkout.py` is not in the diff, and still calls `with_tax` the old way; `RATE` is not
# defined; and the discount has lost its division, which only a model can see.
FLAWED_PRICES = """\
RATES = {"de": 1.19, "uk": 1.2}


def with_tax(amount, country):
    return round(amount * RATE[country], 2)


def discounted(amount, percent):
    return amount * (1 - percent)
"""
SHOP = {"shop/__init__.py": "", "shop/prices.py": PRICES, "shop/checkout.py": CHECKOUT}
REGIONS = {f"regions/r{n:02}.json": f'{{"id": {n}, "open": true}}\n' for n in range(1, 45)} | {
    "regions/r45.json": '{"id": 45 "open": true}\n'
}
COLOURS = {"success": "green", "neutral": "cyan", "action_required": "yellow"}
REVIEW_SECONDS = 1800  # a local model can be slow

console = Console(highlight=False)
console.width = min(console.width, 110)


def main():
    environment = model_settings()
    model = environment["LINEPIN_MODEL"]
    console.print(Text(f"Starting `linepin serve` against a local GitHub, with LINEPIN_MODEL={model}."))
    if model == "none":
        console.print("Only the model-free checks will run. Set LINEPIN_MODEL to have a model read too.")
    with (
        tempfile.TemporaryDirectory(prefix="linepin-demo-") as folder,
        FakeGitHub(Path(folder, "github")) as github,
    ):
        server = Server(github, Path(folder, "server"), **environment)
        try:
            server.start()
        except AssertionError:
            sys.exit(server.log.read_text())
        try:
            repo = github.create_repo(SHOP, name="shop", owner="acme")
            flawed_change(repo, server)
            large_change(repo, server)
        finally:
            server.kill()


def model_settings():
    """Take the user's own model settings, but never their App, their data or their gate."""
    fields = (name for name in Settings.model_fields if not name.startswith(("data_", "gate_")))
    names = {f"LINEPIN_{name.upper()}" for name in fields}
    theirs = {k: v for k, v in os.environ.items() if v and (k in names or k.endswith("_API_KEY"))}
    their_no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    direct = f"127.0.0.1,{their_no_proxy}" if their_no_proxy else "127.0.0.1"
    return {"LINEPIN_MODEL": "none", "no_proxy": direct} | theirs


def flawed_change(repo, server):
    console.rule("1. A pull request changes shop/prices.py, and forgets its caller")
    pull = repo.open_pull({"shop/prices.py": FLAWED_PRICES}, title="Tax by country")
    show(pull, server, {"shop/prices.py": FLAWED_PRICES})


def large_change(repo, server):
    console.rule(f"2. A pull request adds {len(REGIONS)} files")
    pull = repo.open_pull(REGIONS, title="Add the regions")
    show(pull, server, REGIONS)

    command = re.search(r"/review confirm \S+", pull.bot_comments[0].body)[0]
    console.rule(f"3. A maintainer comments: {command}")
    pull.comment(command)
    show(pull, server, REGIONS)


def show(pull, server, files):
    """Wait for Linepin, and print what GitHub then holds."""
    with console.status("Linepin is at work"):
        server.settle(REVIEW_SECONDS)
    if not pull.check:
        sys.exit(f"Linepin posted no check run. Its log:\n{server.log.read_text()}")
    for thread in pull.threads:
        console.print(Text(f"\nPinned to {thread.path}, line {thread.line} ({thread.side})", "bold"))
        if thread.side == "RIGHT":
            lines = (thread.start_line or thread.line, thread.line)
            console.print(Syntax(files[thread.path], "python", line_numbers=True, line_range=lines))
        console.print(rendered(thread.body, "Inline comment"))
    for comment in pull.bot_comments:
        console.print(rendered(comment.body, "Status comment" + (", edited" if comment.edits else "")))
    check = pull.check
    outcome = (check.conclusion, f"bold {COLOURS.get(check.conclusion, 'red')}")
    console.print(Text.assemble(f"Check run {check.name}: ", outcome, f" · {check.title}\n"))


def rendered(body, title):
    """Frame a comment, without our HTML tags: a terminal folds nothing, and would drop their text."""
    text = re.sub(r"</?(details|summary|sub)>", "", body.partition("\n")[2])
    return Panel(Markdown(text), title=title, title_align="left", border_style="dim")


if __name__ == "__main__":
    main()
