"""The study's `variations`."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from jetloom.study.base import Section
from jetloom.study.samples import Sample


class Distortion(Section):
    jet_energy_scale: PositiveFloat = Field(default=1.0, description="Multiplies jets' and constituents' momenta.")
    track_efficiency: float = Field(default=1.0, gt=0, le=1, description="The fraction of tracks that is kept.")
    impact_parameter_resolution: float = Field(
        default=1.0, ge=1, description="Smears d0 and z0 to this many times their errors, which stay as they are."
    )


class Variation(Distortion):
    samples: dict[str, Sample] = Field(default={}, description="Other events in place of these samples'.")

    @property
    def distortion(self) -> Distortion | None:
        found = Distortion(**self.model_dump(exclude={"samples"}))
        return found if found.model_dump(exclude_defaults=True) else None

    @model_validator(mode="after")
    def _varies(self) -> Self:
        if not (self.samples or self.distortion):
            raise ValueError("This variation changes nothing. Give it `samples`, or one of the factors.")
        return self
