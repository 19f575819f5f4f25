"""The changes to time. Each becomes a scratch repository with the branches `base` and `pr`."""

from typing import NamedTuple

from tests.repos import Checkout

_FUNCTIONS_A_FILE = 12


class Generated(NamedTuple):
    """A chain of modules, each calling the one before. The change gives functions a new parameter."""

    name: str
    files: int
    changed: int

    @property
    def before(self):
        return dict(map(_module, range(self.files)))

    @property
    def after(self):
        return dict(_module(number, rate=2) for number in range(self.changed))

    @property
    def push(self):
        return dict([_module(0, rate=3)])

    def check_out(self, folder):
        checkout = Checkout(folder)
        return _on_branches(checkout, checkout.commit(self.before), checkout.commit(self.after))


GENERATED = Generated("small", files=20, changed=2), Generated("large", files=2000, changed=40)


def check_out_range(repository, revisions, folder):
    """Check a range out in a new repository, since peers write into the one that they review."""
    checkout = Checkout(folder)

    def ask(*arguments):
        return checkout.git("-C", repository.resolve(), *arguments)

    base, head = revisions
    objects = ask("rev-parse", "--path-format=absolute", "--git-path", "objects")
    checkout.write({".git/objects/info/alternates": objects})
    return _on_branches(checkout, ask("merge-base", base, head), ask("rev-parse", f"{head}^{{commit}}"))


def _on_branches(checkout, base, head):
    checkout.git("branch", "base", base)
    checkout.git("switch", "-qc", "pr", head)
    return checkout


def _module(number, rate=None):
    parameter, factor = (f", rate={rate}", "rate") if rate else ("", "2")
    previous = f"m{number - 1}" if number else "math"
    header = f"from shop import {previous}\n" if number else "import math\n"
    functions = (
        f"\n\ndef price_{number}_{n}(amount{parameter}):\n"
        f"    net = {previous}.{f'price_{number - 1}_{n}' if number else 'floor'}(amount)\n"
        f"    if net < {n}:\n"
        f"        return {n} * {factor}\n"
        f"    return net * {factor}\n"
        for n in range(_FUNCTIONS_A_FILE)
    )
    return f"shop/m{number}.py", header + "".join(functions)
