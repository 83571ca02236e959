"""The top-tagging reference data set of Kasieczka, Plehn, Thompson and Russell: padded four-vectors, in GeV."""

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.physics.kinematics import polar
from jetloom.ragged import Ragged
from jetloom.readers.records import KINEMATICS, Contents, Events, Reading, Source
from jetloom.readers.stores import Store
from jetloom.study.recipes import STORED_SPLIT

_COMPONENTS = ("PX", "PY", "PZ", "E")
_SPLIT_OF_TTV = np.array([0, 2, 1], np.int8)  # `ttv` is 0 for training, 1 for test and 2 for validation


class TopReference(Source):
    format = "top_reference"
    usual_recipe, rows_are_jets, units = "large_r", True, "GeV"

    @classmethod
    def recognises(cls, store: Store, reading: Reading) -> bool:
        return {"E_0", "PX_0", "is_signal_new"} <= store.depths.keys()

    def __init__(self, store: Store, reading: Reading) -> None:
        super().__init__(store, reading)
        self._size = sum(name.startswith("PX_") for name in store.depths)
        split = [STORED_SPLIT] if "ttv" in store.depths else []
        self.contents = Contents((*KINEMATICS, "is_signal_new", "top_label", *split), part=KINEMATICS)

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        padded = [
            np.stack([self.store.flat(f"{name}_{number}", start, stop) for number in range(self._size)], axis=1)
            for name in _COMPONENTS
        ]
        real = padded[-1] != 0
        vectors = polar(*(values[real].astype(np.float64) for values in padded))
        parts = Ragged.from_counts(
            real.sum(axis=1), {name: values.astype(np.float32) for name, values in vectors.items()}
        )
        columns = polar(*(values.sum(axis=1, dtype=np.float64) for values in padded))
        columns["is_signal_new"] = self.store.flat("is_signal_new", start, stop).astype(np.int8)
        columns["top_label"] = columns["is_signal_new"].astype(np.int32)  # as the `large_r` recipe calls it
        if STORED_SPLIT in self.contents.jet:
            columns[STORED_SPLIT] = _SPLIT_OF_TTV[self.store.flat("ttv", start, stop).astype(np.int8)]
        jets = Ragged(np.arange(stop - start + 1), columns)
        return Events(np.ones(stop - start), jets, parts=parts, links={"part": parts.indices()})
