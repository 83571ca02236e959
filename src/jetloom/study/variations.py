"""The study's `variations`."""

from math import ceil
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jetloom.study.base import Section, Texts
from jetloom.study.samples import Sample


class Distortion(Section):
    jet_energy_scale: PositiveFloat = Field(default=1.0, description="Multiplies jets' and constituents' momenta.")
    track_efficiency: float = Field(default=1.0, gt=0, le=1, description="The fraction of tracks that is kept.")
    impact_parameter_resolution: float = Field(
        default=1.0, ge=1, description="Smears d0 and z0 to this many times their errors, which stay as they are."
    )


class Variation(Distortion):
    samples: dict[str, Sample] = Field(default={}, description="Other events in place of these samples'.")
    settings: Texts = Field(default=[], description="Pythia settings to simulate the simulated samples again with.")
    events: PositiveInt | None = Field(
        default=None, description="With `settings`: of each. By default, as many as are tested."
    )

    @property
    def distortion(self) -> Distortion | None:
        found = Distortion(**self.model_dump(include=set(Distortion.model_fields)))
        return found if found.model_dump(exclude_defaults=True) else None

    def replacing(self, nominal: dict[str, Sample], test_share: float) -> dict[str, Sample]:
        """The samples that stand in for some of these. Files cannot be simulated again, so `settings` leave them."""
        found = {}
        for name, sample in nominal.items():
            if self.settings and (made := sample.simulate) and not made.hepmc:
                events = made.events if made.lhe else self.events or ceil(test_share * (made.events or 0))
                changes = {"settings": [*made.settings, *self.settings], "events": events, "seed": None}
                found[name] = Sample(simulate=made.model_copy(update=changes))
        return found | {name: sample for name, sample in self.samples.items() if name in nominal}

    @model_validator(mode="after")
    def _varies(self) -> Self:
        if not (self.samples or self.settings or self.distortion):
            raise ValueError("This variation changes nothing. Give it `samples`, `settings`, or one of the factors.")
        return self
