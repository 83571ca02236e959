"""The study's `samples`."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jetloom.study.base import OneOrMore, Section

MAX_EVENTS = 10**9
Texts = Annotated[list[str], OneOrMore]


class Simulation(Section):
    process: str | None = Field(default=None, description="A shipped process, or a file of Pythia settings.")
    lhe: Texts = Field(default=[], description="Les Houches files for Pythia to shower, one job for each.")
    hepmc: Texts = Field(default=[], description="HepMC 2 or 3 files for Delphes, one job for each.")
    events: PositiveInt | None = Field(default=None, le=MAX_EVENTS, description="For files: the most from each.")
    settings: Texts = Field(default=[], description="Pythia settings, applied after the process's.")
    detector: str = Field(
        default="toy", description="`toy`, `delphes`, a YAML file of toy settings, or a Delphes card."
    )
    pileup: float | None = Field(default=None, ge=0, le=1000, description="The mean number of other collisions.")
    events_per_job: PositiveInt = 10_000
    seed: int | None = Field(
        default=None, description="Samples of one seed have the same events; by default their own."
    )

    @model_validator(mode="after")
    def _has_events(self) -> Self:
        if self.hepmc and (self.process or self.lhe or self.settings):
            raise ValueError("HepMC events do not go through Pythia. Remove `process`, `lhe` and `settings`.")
        if not (self.lhe or self.hepmc or (self.process and self.events)):
            raise ValueError("A simulation needs `process` and `events`, or else `lhe` or `hepmc` files.")
        return self


class Sample(Section):
    files: Texts = Field(default=[], description="Paths or glob patterns.")
    simulate: Simulation | None = None
    cross_section: PositiveFloat | None = Field(default=None, description="In pb. By default Pythia's, or 1 for files.")
    evaluation_only: bool = Field(default=False, description="Put every event in the test split.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == (self.simulate is not None):
            raise ValueError("A sample needs either `files` or `simulate`, and not both.")
        return self
