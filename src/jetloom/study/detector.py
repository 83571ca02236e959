"""The toy detector's settings, in GeV and mm. A detector file gives those that differ from these."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from jetloom.study.base import Section

Probability = Annotated[float, Field(ge=0, le=1)]


class Detector(Section):
    field: PositiveFloat = Field(default=2.0, description="The solenoid's field, in tesla.")
    track_efficiency: Probability = Field(default=0.92, description="For a central hadron; it falls by 0.02 eta^2.")
    hit_efficiency: Probability = Field(default=0.99, description="For each layer crossed.")
    impact_parameter_scale: PositiveFloat = Field(default=1.0, description="Multiplies the d0 and z0 resolutions.")
    tail_fraction: Probability = Field(default=0.03, description="Tracks measured worse than their errors say.")
    tail_width: PositiveFloat = Field(default=3.5, description="How many times worse.")
    fake_rate: Probability = Field(
        default=0.005, description="Fakes for each track, and ten times this in dense jet cores."
    )
    pileup: NonNegativeFloat = Field(default=40.0, le=1000, description="The mean number of other collisions.")
    beam_length: PositiveFloat = Field(default=40.0, description="The spread of collisions along the beam.")
    em_resolution: tuple[float, float] = Field((0.10, 0.01), description="The stochastic and constant terms.")
    hadron_resolution: tuple[float, float] = Field((0.50, 0.03), description="The stochastic and constant terms.")
    energy_scale: PositiveFloat = Field(default=1.0, description="Multiplies the towers' energies.")
    particle_flow: bool = Field(default=False, description="Make jets of tracks and neutral remainders, not of towers.")
    jet_radius: PositiveFloat = 0.4
    jet_min_pt: PositiveFloat = 15.0
