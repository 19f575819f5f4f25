"""Adding behaviour around every call to the models, such as a limit or a meter."""

from collections.abc import Callable
from dataclasses import dataclass

from reviewers.llm.model import Effort, Model, Models


def wrap_models(models: Models | None, wrap: Callable[[Model], Model]) -> Models | None:
    """Wrap the capable model and the fast one. One model in both roles stays one."""
    if not models:
        return None
    capable = wrap(models.capable)
    fast = capable if models.fast is models.capable else wrap(models.fast)
    return Models(capable, fast)


@dataclass(frozen=True)
class ModelWrapper:
    """Passes everything on to a model, but for `reply`, which a subclass adds."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    @property
    def effort(self) -> Effort:
        return self.model.effort

    @property
    def max_output_tokens(self) -> int | None:
        return self.model.max_output_tokens

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.model.price(input_tokens, output_tokens)
