"""Pairing findings with labels. Both are named by their index in their list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

from bot.evaluation.cases import Remark

Pair = tuple[int, int]  # a finding and a label


def near_pairs(findings: Sequence[Remark], labels: Sequence[Remark], tolerance: int) -> list[Pair]:
    """Every finding and label on one side of one file that are at most `tolerance` lines apart."""
    pairs = []
    for finding_index, finding in enumerate(findings):
        for label_index, label in enumerate(labels):
            if _is_near(finding, label, tolerance):
                pairs.append((finding_index, label_index))
    return pairs


def _is_near(finding: Remark, label: Remark, tolerance: int) -> bool:
    # Paths are normalised because macOS spells accents in names another way.
    if finding.side != label.side or normalize("NFC", finding.path) != normalize("NFC", label.path):
        return False
    finding_start, finding_end = finding.span
    label_start, label_end = label.span
    return finding_start - tolerance <= label_end and label_start - tolerance <= finding_end


def one_to_one(pairs: Iterable[Pair]) -> list[Pair]:
    """Choose as many pairs as can be had with nothing used twice. Earlier findings are served first.

    This is maximum bipartite matching, by augmenting paths.
    """
    possible_labels: dict[int, list[int]] = defaultdict(list)
    for finding, label in pairs:
        possible_labels[finding].append(label)
    finding_by_label: dict[int, int] = {}

    def assign(finding: int, tried: set[int]) -> bool:
        """Give the finding a free label, or one whose finding can move to another."""
        for label in possible_labels[finding]:
            if label in tried:
                continue
            tried.add(label)
            if label not in finding_by_label or assign(finding_by_label[label], tried):
                finding_by_label[label] = finding
                return True
        return False

    for finding in possible_labels:
        assign(finding, set())
    return sorted((finding, label) for label, finding in finding_by_label.items())
