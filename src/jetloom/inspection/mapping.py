"""A guess at a flat ntuple's mapping, from its branches' names and its jets' momenta."""

import re
from typing import Any

import numpy as np

from jetloom.readers.columns import ATLAS_HITS, others
from jetloom.readers.stores import Store

_MEV_ABOVE = 5000  # no sample's median jet is this hard in GeV
_JET = {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m|mass"}
_ERROR = "_?(err|error|unc|uncertainty)"
_NODE = _JET | {name: name for name in ("px", "py", "pz", "theta", "deta", "dphi", "valid")}
_NODE |= {"energy": "e|energy", "charge": "q|charge", "qoverp": "qoverp", "d0": "d0|dxy", "z0": "z0|dz"}
_NODE |= {"z0_sin_theta": "z0_?sin_?theta", "origin": "\\w*originlabel", "vertex": "\\w*vertexindex"}
_NODE |= {f"{name}_error": f"({_NODE[name]}){_ERROR}" for name in ("d0", "z0", "z0_sin_theta", "qoverp")} | ATLAS_HITS
_EVENT = {"weight": "(mc|gen)?_?(event)?_?weight", "event_number": "(event|evt)_?(number|num|id)?"}
_KINDS = {"track": "trk|track", "part": "part|const|clus|pf|cand|tower"}


def _named(names: list[str], patterns: dict[str, str]) -> dict[str, str]:
    """For each column, the shortest branch whose last word fits."""
    fitting = {
        column: [name for name in names if re.search(rf"(^|[_.]|jet)({pattern})$", name, re.IGNORECASE)]
        for column, pattern in patterns.items()
    }
    return {column: min(found, key=len) for column, found in fitting.items() if found}


def guess_mapping(store: Store) -> dict[str, Any] | None:
    own = [
        name for name in store.depths if not re.search("|".join([*_KINDS.values(), "truth|gen"]), name, re.IGNORECASE)
    ]
    jets = _named([name for name in own if "jet" in name.lower()], _JET)
    columns = jets if "pt" in jets else _named(own, _JET)
    if not {"pt", "eta"} <= columns.keys():
        return None
    depth, prefix = store.depths[columns["pt"]], columns["pt"][:-2]
    columns = {column: name for column, name in columns.items() if store.depths[name] == depth}
    columns |= _named([name for name, levels in store.depths.items() if levels == 0], _EVENT)
    for column, branch in others(store, prefix if depth else "", depth, columns.values()).items():
        short = column.removeprefix(prefix)
        columns[short if short.isidentifier() and short not in (*columns, "label") else column] = branch
    for kind, words in _KINDS.items():
        names = [name for name, levels in store.depths.items() if levels == depth + 1 and re.search(words, name, re.I)]
        columns |= {
            f"{kind}_{column}": name for column, name in _named(names, _NODE).items() if name not in columns.values()
        }
    pt = store.flat(columns["pt"], 0, min(store.n_entries, 1000))
    energy = "MeV" if len(pt) and np.nanmedian(pt) > _MEV_ABOVE else "GeV"
    return {"tree": store.name, "energy": energy, "length": "mm", "d0_sign": "atlas", "columns": columns}
