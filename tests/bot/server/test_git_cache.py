import os
import time

import pytest

from bot.server import git_cache
from reviewers.git import mirror


@pytest.fixture
def copies(checkout, tmp_path):
    """Three copies, the least recently used first."""
    remote = mirror.Remote(checkout.path.as_uri(), "", "")
    commit = checkout.commit({"a.py": "1\n"})
    folders = [tmp_path / "git" / installation / "1.git" for installation in "312"]
    for age, folder in zip((300, 200, 100), folders, strict=True):
        with mirror.lease(folder) as lease:
            mirror.fetch(folder, remote, {"refs/linepin/1/head": commit})
            used_at = time.time() - age
            os.utime(lease.fileno(), (used_at, used_at))
    return folders


def test_the_least_recently_used_copy_goes_first(copies, tmp_path):
    size = git_cache.trim(tmp_path / "git", 10**9)
    mirror.lease(copies[0]).close()

    assert git_cache.trim(tmp_path / "git", size - 1) == size * 2 / 3
    assert [copy.exists() for copy in copies] == [True, False, True]


def test_a_copy_in_use_survives_the_cap_and_an_uninstall(copies, tmp_path):
    with mirror.lease(copies[1]):
        git_cache.trim(tmp_path / "git", 0)
        git_cache.remove(tmp_path / "git", [1, 2, 3])

    assert [copy.exists() for copy in copies] == [False, True, False]
    assert git_cache.installations_in(tmp_path / "git") == {1}


def test_a_sound_copy_is_not_marked_corrupt(copies):
    assert not mirror.mark_if_corrupt(copies[0])
