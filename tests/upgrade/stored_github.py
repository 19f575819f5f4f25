"""Saving the fake GitHub's repositories as JSON, and restoring them with the same ids and commits."""

import json
from dataclasses import asdict

from tests.fakes.github.anchors import Anchor
from tests.fakes.github.git import BareRepo
from tests.fakes.github.records import CheckRun, Comment, Review, ReviewComment

COMMENT = ("id", "author", "body", "reactions")
REVIEW = ("id", "author", "commit_id", "body", "state")
REVIEW_COMMENT = (*COMMENT, "original_commit", "original_base", "in_reply_to", "resolved")
CHECK = ("id", "name", "head_sha", "suite_id", "history", "conclusion", "title", "summary", "external_id")


def save_github(github, file, variables):
    repos = [_saved_repo(repo) for repo in github.repos.values()]
    text = json.dumps(repos, indent=1)
    file.write_text(with_placeholders(text, variables) + "\n")


def load_github(github, file, variables):
    """Restore the repositories without sending a delivery. Returns their pull requests by branch."""
    text = filled_in(file.read_text(), variables)
    with github.holding():
        repos = [_load_repo(github, saved) for saved in json.loads(text)]
    return {pull.branch: pull for repo in repos for pull in repo.pulls}


def with_placeholders(text, variables):
    """Replace each variable's value in JSON text with `{{name}}`."""
    for name, value in variables.items():
        text = text.replace(_escaped(value), "{{" + name + "}}")
    return text


def filled_in(text, variables):
    """Replace each `{{name}}` in JSON text with that variable's value."""
    for name, value in variables.items():
        text = text.replace("{{" + name + "}}", _escaped(value))
    return text


def _escaped(value):
    return json.dumps(value)[1:-1]


def _fields(record, names):
    return {name: getattr(record, name) for name in names}


def _saved_repo(repo):
    return _fields(repo, ("id", "owner", "name", "installation")) | {
        "pulls": [_saved_pull(pull) for pull in repo.pulls],
        "checks": [_fields(check, CHECK) for check in repo.check_runs],
        "fast_export": repo.git.run("fast-export", "--branches").decode().split("\ncommit "),
    }


def _saved_pull(pull):
    return _fields(pull, ("branch", "author", "heads")) | {
        "comments": [_fields(comment, COMMENT) for comment in pull.comments],
        "reviews": [_saved_review(review) for review in pull.all_reviews],
    }


def _saved_review(review):
    comments = [
        _fields(comment, REVIEW_COMMENT) | {"anchor": asdict(comment.anchor)} for comment in review.comments
    ]
    return _fields(review, REVIEW) | {"comments": comments}


def _load_repo(github, saved):
    source = BareRepo.create(github.folder / "imported" / saved["name"])
    source.run("fast-import", "--quiet", stdin="\ncommit ".join(saved["fast_export"]).encode())
    repo = github.import_repo(source.path, saved["name"], saved["owner"], saved["installation"])
    repo.id = saved["id"]
    repo.check_runs.extend(CheckRun(**check) for check in saved["checks"])
    for pull in saved["pulls"]:
        _load_pull(repo, pull)
    return repo


def _load_pull(repo, saved):
    pull = repo.open_pull(head=saved["branch"], by=saved["author"])
    assert pull.head == saved["heads"][-1], "git did not reproduce the commit"
    pull.heads[:] = saved["heads"]
    pull.comments.extend(Comment(**comment) for comment in saved["comments"])
    for review in saved["reviews"]:
        _load_review(pull, review)
    for thread in pull.threads:
        thread.replies.extend(reply for reply in pull.review_comments if reply.in_reply_to == thread.id)


def _load_review(pull, saved):
    review = Review(**saved | {"comments": []})
    for comment in saved["comments"]:
        fields = comment | {"anchor": Anchor(**comment["anchor"])}
        review.comments.append(ReviewComment(pull=pull, review_id=review.id, **fields))
    pull.all_reviews.append(review)
