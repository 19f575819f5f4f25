import json
import shutil

from tests.upgrade.stored_github import load_github
from tests.upgrade.support import question_digest, run_evaluation

COUNTS = ("right", "findings", "found", "labels")


def test_an_evaluation_is_scored_again_without_paying_again(release, github, model, tmp_path):
    folder = shutil.copytree(release / "evaluation", tmp_path / "evaluation")
    load_github(github, folder / "github.json", {"github_url": github.url})
    findings = folder / "out/findings.json"

    done = run_evaluation(github, model, folder)
    if done.returncode == 2:  # reviews by two engines are never mixed, so any edit to the engine leads here
        assert f"--findings {findings}" in done.stderr
        done = run_evaluation(github, model, folder, "--findings", findings)

    assert done.returncode == 0, done.stderr
    old = json.loads((folder / "scorecard.json").read_text())["overall"]
    new = json.loads(done.stdout)["overall"]
    assert [new[name] for name in COUNTS] == [old[name] for name in COUNTS]
    assert new["input_tokens"]["value"] == old["input_tokens"]["value"]
    # The judge may be asked again only if the question is now worded differently.
    already_asked = json.loads((folder / "questions.json").read_text())
    for request in model.requests:
        assert request.model == "judge"
        assert question_digest(request) not in already_asked
