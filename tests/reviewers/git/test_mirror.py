from reviewers.git.mirror import Remote, fetch


def test_what_a_killed_git_left_behind_stops_no_fetch(checkout, tmp_path):
    remote = Remote(checkout.path.as_uri(), user="", password="")
    ref = "refs/linepin/1/head"
    mirror = tmp_path / "mirror"
    mirror.mkdir()
    (mirror / "HEAD").write_text("ref: refs/heads/main\n")  # killed while being created
    (mirror / "config.lock").touch()
    fetch(mirror, remote, {ref: checkout.commit({"a.py": "1\n"})})
    (mirror / f"{ref}.lock").touch()  # killed while fetching
    pushed = checkout.commit({"a.py": "2\n"})

    fetch(mirror, remote, {ref: pushed})

    assert remote.run(mirror, "rev-parse", ref).strip() == pushed
