"""What every reader gives: the same records, in GeV and mm, with ATLAS's sign for d0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from jetloom.cutflow import Cutflow
from jetloom.ragged import Array, Ragged

KINEMATICS = ("pt", "eta", "phi", "mass")


@dataclass(frozen=True)
class Reading:
    """What a recipe asks of a reader."""

    jets: str | None = None  # the stored collection; None for the format's usual one
    large_r: bool = False
    constituents: bool = True
    smear: bool = True  # smear impact parameters that are stored as exact

    @property
    def stored_jets(self) -> bool:
        return self.jets is not None or not self.large_r


@dataclass(frozen=True)
class Contents:
    """The columns that a file's `Events` have, known without reading any."""

    jet: tuple[str, ...] = KINEMATICS
    track: tuple[str, ...] = ()
    part: tuple[str, ...] = ()
    particles: bool = False


@dataclass(frozen=True)
class Events:
    """A run of events. `jets`, `tracks`, `parts` (the inputs of jets) and `particles` have one row for each.

    Particles have `pid, status, mother, pt, eta, phi, x, y, z`, and `mass` for large-R jets. Status 1 is stable, and
    0 is not of the hard scatter. With particles, tracks have `particle`: a place in the event, or a code of
    `physics.origins`. `links[kind]` has one row for each jet, with the flat `index` of its stored nodes.
    """

    weight: Array
    jets: Ragged | None = None
    tracks: Ragged | None = None
    parts: Ragged | None = None
    particles: Ragged | None = None
    links: dict[str, Ragged] = field(default_factory=dict)


class Source(ABC):
    """An open file of one format."""

    format: ClassVar[str]
    path: str
    reading: Reading
    file_id: int
    n_entries: int
    contents: Contents
    chunk_entries: int = 1000

    @abstractmethod
    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        """The entries `start:stop`. Whatever is repaired on the way is noted in `cutflow`."""

    def provenance(self) -> dict[str, Any]:
        """What the reader found out about the file; `cross_section` is in pb."""
        return {}
