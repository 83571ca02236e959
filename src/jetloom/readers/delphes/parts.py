"""The objects that Delphes's jets are made of: towers, particle flow or candidates, found through references."""

from functools import cached_property

import numpy as np

from jetloom.errors import JetloomError
from jetloom.ragged import Array, Ragged
from jetloom.readers.delphes.clones import Clones, resolve
from jetloom.readers.records import KINEMATICS

PART_COLUMNS = (*KINEMATICS, "charge")
_KINDS = ("ParticleFlowCandidate", "Tower", "Track", "Muon", "Electron", "Photon", "GenParticle")


class Parts:
    """A family is a set of collections that together describe an event once: Tower, say, or all of EFlow*."""

    def __init__(self, path: str, collections: dict[str, Clones], jets: Clones | None, probe: int) -> None:
        self._path, self._collections, self._jets, self._probe = path, collections, jets, probe
        self._candidates = [clones for kind in _KINDS for clones in collections.values() if clones.kind == kind]

    @cached_property
    def _family(self) -> list[Clones]:
        """The family that most of the jets' references point into; particle flow, if that does not decide."""
        flow = [clones for clones in self._candidates if clones.name.startswith("EFlow")]
        alone = [[clones] for clones in self._candidates if clones not in flow]
        families = [family for family in (flow, *alone) if family]
        if not families:
            raise JetloomError(f"{self._path} stores no towers or particle-flow objects. Write them with the card.")
        if (jets := self._jets) is None or "Constituents" not in jets or not self._probe:
            return families[0]
        missed = []
        for family in families:
            missed.append(np.count_nonzero(self._find(jets, family, 0, self._probe) < 0))
            if not missed[-1]:
                break
        return families[int(np.argmin(missed))]

    def inputs(self, start: int, stop: int) -> Ragged:
        """The whole family, to cluster jets from."""
        if self._family[0].kind not in _KINDS[:2] and not self._family[0].name.startswith("EFlow"):
            raise JetloomError(f"{self._path} stores no towers or particle-flow objects. Write them with the card.")
        return _read(self._family, start, stop).only(*PART_COLUMNS)

    def of_jets(self, jets: Clones, start: int, stop: int) -> tuple[Ragged, Ragged]:
        """The family and anything else that the jets hold, and each jet's indices into these."""
        references, events = _references(jets, start, stop)
        parts = _read(self._family, start, stop)
        index = resolve(parts, references["id"], events)
        for clones in self._candidates:
            if (index < 0).any() and clones not in self._family:
                more = _read([clones], start, stop)
                used = resolve(more, np.where(index < 0, references["id"], 0), events)
                parts = Ragged.merge([parts, more.keep(np.isin(np.arange(more.n_items), used))])
                index = resolve(parts, references["id"], events)
        if (index < 0).any():
            raise self._dangling(jets, index)
        return parts.only(*PART_COLUMNS), Ragged(references.offsets, {"index": index})

    @staticmethod
    def _find(jets: Clones, family: list[Clones], start: int, stop: int) -> Array:
        references, events = _references(jets, start, stop)
        ids = Ragged.merge([clones.read(start, stop, id="fUniqueID") for clones in family])
        return resolve(ids, references["id"], events)

    def _dangling(self, jets: Clones, index: Array) -> JetloomError:
        whole = [
            other.name
            for other in self._collections.values()
            if other.kind == "Jet" and other is not jets and not other.name.startswith("Gen")
            if "Constituents" in other and (self._find(other, self._candidates, 0, self._probe) >= 0).all()
        ]
        return JetloomError(
            f"{self._path}: {np.count_nonzero(index < 0)} of {len(index)} constituents of {jets.name} point at a "
            "collection that was not stored. Write that collection with the card, do without constituents "
            "(`constituents: false`, --no-constituents)"
            + (f", or take jets that are whole (`jets`, --jets): {', '.join(whole)}." if whole else ".")
        )


def _references(jets: Clones, start: int, stop: int) -> tuple[Ragged, Array]:
    """Each jet's references, and where each event's begin."""
    references = jets.references("Constituents", start, stop)
    return references, references.offsets[jets.read(start, stop).offsets]


def _read(family: list[Clones], start: int, stop: int) -> Ragged:
    found = []
    for clones in family:
        optional = {column: field for column, field in (("mass", "Mass"), ("charge", "Charge")) if field in clones}
        pt = "ET" if clones.kind == "Tower" else "PT"
        parts = clones.read(start, stop, id="fUniqueID", pt=pt, eta="Eta", phi="Phi", **optional)
        zeros = np.zeros(parts.n_items, np.float32)
        mass, charge = (parts.columns.get(column, zeros) for column in ("mass", "charge"))
        found.append(parts.with_columns(mass=mass, charge=charge.astype(np.int8)))
    return Ragged.merge(found)
