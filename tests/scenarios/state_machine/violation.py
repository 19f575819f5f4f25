"""What the oracle raises."""


class Violation(AssertionError):
    pass


def require(condition, invariant, pull, complaint):
    if not condition:
        raise Violation(f"invariant {invariant} on #{pull.number}: {complaint}")
