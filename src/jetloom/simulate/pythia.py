"""Events from Pythia 8, as flat columns."""

import os
from collections.abc import Iterator

import awkward as ak
import numpy as np
import pythia8mc

from jetloom.errors import JetloomError
from jetloom.physics.kinematics import polar
from jetloom.ragged import Array, Ragged

_PB_PER_MB = 1e9


class Generator:
    def __init__(self, settings: list[str], seed: int) -> None:
        os.environ.pop("PYTHIA8DATA", None)  # another installation's data would not match the wheel's version
        self._pythia = pythia8mc.Pythia("", False)
        for line in ["Print:quiet = on", *settings, "Random:setSeed = on", f"Random:seed = {seed}"]:
            if not self._pythia.readString(line, False):
                raise JetloomError(f"Pythia does not know the setting {line!r}. Check it against Pythia's manual.")

    def start(self) -> None:
        if not self._pythia.init():
            raise JetloomError("Pythia could not start. Check that the settings switch a process on, with room for it.")

    @property
    def cross_section(self) -> float:
        """In pb, as estimated from the events so far."""
        return float(self._pythia.infoPython().sigmaGen() * _PB_PER_MB)

    def events(self, count: int, chunk: int) -> Iterator[tuple[Array, Ragged]]:
        """The weights and particles of `count` events, or of all in a shorter Les Houches file, `chunk` at a time."""
        while count and not self._pythia.infoPython().atEndOfFile():
            batch = self._pythia.nextBatch(min(chunk, count))
            if len(batch):
                count -= len(batch)
                yield batch.info.weights[:, 0].to_numpy(), self._particles(batch)
            elif not self._pythia.infoPython().atEndOfFile():
                raise JetloomError("Pythia failed on every event. Check the process's settings.")

    def _particles(self, batch: ak.Array) -> Ragged:
        """With a reader's columns, and `charge`."""
        record = ak.flatten(batch.prt)
        pid, status = record.id.to_numpy(), record.status.to_numpy()
        species, which = np.unique(pid, return_inverse=True)
        columns = polar(*(record.p[name].to_numpy() for name in ("px", "py", "pz", "e")))
        columns |= {axis: ak.fill_none(record.vProd[f"p{axis}"], 0.0).to_numpy() for axis in "xyz"}
        columns |= {
            "pid": pid,
            "mass": record.m.to_numpy(),
            "status": np.where(status > 0, 1, -status),
            "mother": record.mother1.to_numpy() - 1,
            "charge": np.array([self._pythia.particleData.charge(int(code)) for code in species])[which],
        }
        particles = Ragged.from_counts(ak.num(batch.prt).to_numpy(), columns)
        # Pythia's first entry stands for the whole event, and is no particle.
        return particles.keep(particles.place > 0)
