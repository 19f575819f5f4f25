import json
from pathlib import Path

from reviewers.rules.schema import Rules


def test_the_published_schema_is_current():
    """If this fails, run the command in docs/repository-rules.md that writes the schema."""
    published = Path(__file__).parents[3] / "docs/linepin.schema.json"
    assert json.loads(published.read_text()) == Rules.model_json_schema()
