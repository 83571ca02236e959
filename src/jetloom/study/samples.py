"""The study's `samples`."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jetloom.study.base import OneOrMore, Section


class Simulation(Section):
    process: str = Field(description="A shipped process, or a file of Pythia settings.")
    events: PositiveInt = Field(le=10**9)
    detector: str = Field(default="toy", description="A shipped detector, or a file of toy-detector settings.")
    settings: Annotated[list[str], OneOrMore] = Field(
        default=[], description="Pythia settings, applied after the process's."
    )
    events_per_job: PositiveInt = 10_000
    seed: int | None = Field(
        default=None, description="Samples of one seed have the same events. By default it is their own."
    )


class Sample(Section):
    files: Annotated[list[str], OneOrMore] = Field(default=[], description="Paths or glob patterns.")
    simulate: Simulation | None = None
    cross_section: PositiveFloat | None = Field(default=None, description="In pb. By default Pythia's, or 1 for files.")
    evaluation_only: bool = Field(default=False, description="Put every event in the test split.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == (self.simulate is not None):
            raise ValueError("A sample needs either `files` or `simulate`, and not both.")
        return self
