"""The study's `samples`."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jetloom.study.base import Section, Texts
from jetloom.study.recipes import CACHE_COLUMNS

MAX_EVENTS = 10**9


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
    enrich_bb: float | None = Field(
        default=None,
        gt=1,
        le=100,
        description="Of events without two near b-hadrons, keep one in so many, weighted up.",
    )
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


class Generation(Section):
    toy: str = Field(description="A shipped toy, which needs no Pythia.")
    events: PositiveInt = Field(le=MAX_EVENTS)
    options: dict[str, Any] = Field(default={}, description="The toy's own.")
    events_per_job: PositiveInt = 1_000_000


class Ntuple(Section):
    tree: str | None = Field(default=None, description="By default, the one that has the jets.")
    energy: Literal["GeV", "MeV", "TeV"] = Field(description="The file's unit.")
    length: Literal["mm", "cm", "um", "m"] = Field(default="mm", description="The file's unit.")
    d0_sign: Literal["atlas", "opposite"] = Field(default="atlas", description="CMS's is `atlas`; Delphes's is not.")
    columns: dict[str, str] = Field(description="The branch of each column.")

    @model_validator(mode="after")
    def _has_jets(self) -> Self:
        if not {"pt", "eta"} <= self.columns.keys():
            raise ValueError("`columns` needs the branches of the jets' pt and eta.")
        for name in self.columns:
            if name in (*CACHE_COLUMNS, "file_id", "entry", "jet_index", "event_id") or not name.isidentifier():
                raise ValueError(f"A column cannot be called {name!r}. Choose another name, such as truth_label.")
        return self


class Sample(Section):
    files: Texts = Field(default=[], description="Paths or glob patterns.")
    simulate: Simulation | None = None
    generate: Generation | None = None
    cross_section: PositiveFloat | None = Field(default=None, description="In pb. By default Pythia's, or 1 for files.")
    split: Literal["train", "validation", "test"] | None = Field(
        default=None, description="Put every event in this split; `test` makes a sample for evaluation only."
    )
    ntuple: Ntuple | None = Field(default=None, description="The mapping of a flat ntuple.")
    skip_unreadable: bool = Field(default=False, description="Leave out, and count, files that cannot be read.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.files, self.simulate, self.generate))) != 1:
            raise ValueError("A sample needs either `files`, `simulate` or `generate`, and only one of them.")
        return self
