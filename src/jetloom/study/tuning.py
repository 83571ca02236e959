"""A model's `tune` block."""

from math import pi
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from jetloom.study.base import Section

OPTIONS = "options."
# The other settings would change what the validation loss means, or only how fast it is reached.
SETTINGS = ("learning_rate", "weight_decay", "batch_size", "epochs", "patience")


class Dimension(Section):
    low: int | float | None = Field(default=None, description="If both ends are whole numbers, so are the values.")
    high: int | float | None = None
    log: bool = Field(default=False, description="Draw evenly in the logarithm.")
    step: PositiveInt | PositiveFloat | None = Field(default=None, description="Draw only low + k step.")
    choices: Annotated[list[Any], Field(min_length=2, max_length=1000)] | None = Field(
        default=None, description="The values to choose from; a plain list is short for this."
    )

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, value: Any) -> Any:
        return {"choices": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _is_a_range_or_choices(self) -> Self:
        if self.choices is not None:
            if (self.low, self.high, self.step, self.log) != (None, None, None, False):
                raise ValueError("Give either `choices` or a range, and not both.")
        elif self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("Give a list of choices, or a range such as {low: 1e-4, high: 1e-2} with low below high.")
        elif self.log and (self.low <= 0 or self.step):
            raise ValueError("A logarithmic range starts above zero, and has no `step`.")
        elif self.step and abs((steps := (self.high - self.low) / self.step) - round(steps)) > 1e-9:
            raise ValueError("Steps from `low` do not end at `high`. Change one of the three.")
        return self

    @property
    def whole(self) -> bool:
        return all(isinstance(number, int) for number in (self.low, self.high, self.step or 1))

    @property
    def extremes(self) -> list[Any]:
        """Values that stand for all that can be drawn: of a range of fractions, one of those too."""
        if self.low is None or self.high is None:
            return self.choices or []
        return [self.low, self.high, *([] if self.whole else [self.low + (self.step or (self.high - self.low) / pi)])]


class Tune(Section):
    search: dict[str, Dimension] = Field(
        min_length=1, description=f"What to vary: {', '.join(f'`{name}`' for name in SETTINGS)} or `{OPTIONS}NAME`."
    )
    trials: PositiveInt = Field(default=20, le=500, description="Raising this keeps the trials already made.")
    parallel: PositiveInt = Field(
        default=4, description="The most trials at once. Each learns from those at least so many before it."
    )
    epochs: PositiveInt | None = Field(default=None, description="Of a trial. By default, the model's own.")
    sampler: Literal["tpe", "random"] = "tpe"
    pruner: Literal["median", "none"] = Field(
        default="median", description="`median` stops a trial that falls behind half of the finished ones."
    )
    startup: NonNegativeInt = Field(default=5, description="Until so many are known, trials are random and not pruned.")
    objective: str | None = Field(
        default=None, description="The task whose validation loss is minimised. By default `jet`, or else the total."
    )
    evaluate: bool = Field(
        default=False, description="Prune nothing, and evaluate the trials as the seeds of a model `NAME_trials`."
    )

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.epochs and "epochs" in self.search:
            raise ValueError("The trials' `epochs` are both fixed and searched. Remove one.")
        return self

    @property
    def prunes(self) -> bool:
        return self.pruner != "none" and not self.evaluate


def divided(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A trial's values, as training settings and as the architecture's options.

    >>> divided({"epochs": 3, "options.heads": 2})
    ({'epochs': 3}, {'heads': 2})
    """
    options = {name.removeprefix(OPTIONS): value for name, value in values.items() if name.startswith(OPTIONS)}
    return {name: value for name, value in values.items() if not name.startswith(OPTIONS)}, options
