"""The peer of the skim: an uproot and awkward script for Delphes files with tower jets, with labels and track origins.

usage: python plain_skim.py OUT.parquet FILE...
"""

import sys

import awkward as ak
import numpy as np
import uproot


def collection(tree, name, fields):
    return ak.zip({field: tree[f"{name}.{field}"].array() for field in fields.split()})


def within(jets, items, radius):
    """For each jet, the items of its event that are near it."""
    pairs = ak.cartesian({"jet": jets, "item": items}, nested=True)
    dphi = np.pi - abs(abs(pairs.jet.Phi - pairs.item.Phi) - np.pi)
    return pairs.item[(pairs.jet.Eta - pairs.item.Eta) ** 2 + dphi**2 < radius**2]


def jets_of(path):
    tree = uproot.open(path, array_cache=None)["Delphes"]
    jets, towers = collection(tree, "Jet", "PT Eta Phi Mass"), collection(tree, "Tower", "fUniqueID ET Eta Phi")
    tracks = collection(tree, "Track", "PT Eta Phi Charge D0 DZ ErrorD0 ErrorDZ")
    particles = collection(tree, "Particle", "PID M1 PT Eta Phi X Y Z")

    sizes = ak.num(particles).to_numpy()
    starts, code = sizes.cumsum() - sizes, abs(ak.flatten(particles.PID).to_numpy())
    mother = ak.flatten(ak.where(particles.M1 < 0, -1, particles.M1 + starts)).to_numpy()
    quark = np.where(
        (code > 100) & (code // 100 % 100 != code // 10 % 10), np.maximum(code // 1000 % 10, code // 100 % 10), 0
    )
    kind = np.where(code == 15, 15, quark * ((quark >= 4) & (code // 10 % 10 > 0)))
    last = kind > 0
    last[mother[(mother >= 0) & (kind == kind[mother])]] = False
    particles["kind"] = ak.unflatten(kind * last, sizes)
    near = within(jets, particles[(particles.kind > 0) & (particles.PT > 5)], 0.3).kind
    jets["label"] = ak.where(ak.any(near == 5, axis=2), 5, ak.fill_none(ak.min(near, axis=2), 0))

    at = ak.flatten(tree["Track.Particle"].array().ref + starts - 1).to_numpy().astype(int)
    tracks["X"] = ak.unflatten(ak.flatten(particles.X).to_numpy()[at], ak.num(tracks))
    ancestors = np.zeros(len(at), int)
    while (at >= 0).any():
        at = np.where(at >= 0, mother[at], -1)
        ancestors |= np.where(at >= 0, 1 << kind[at], 0)
    b, c, tau = (ancestors >> bit & 1 > 0 for bit in (5, 4, 15))
    tracks["origin"] = ak.unflatten(np.select([b & c, b, c, tau], [4, 3, 5, 6], 2), ak.num(tracks))
    jets["tracks"] = within(jets, tracks[tracks.PT > 0.5], 0.4)

    references, event = tree["Jet.Constituents"].array().refs, np.arange(len(jets)) * 2**24
    ids = ak.ravel(towers.fUniqueID + event).to_numpy()
    order = ids.argsort()
    held = ak.flatten(towers)[order[ids[order].searchsorted(ak.ravel(references + event).to_numpy())]]
    rows = ak.flatten(jets)
    rows["towers"] = ak.unflatten(held, ak.ravel(ak.num(references, axis=2)))
    return ak.to_packed(rows[(rows.PT > 20) & (abs(rows.Eta) < 2.5)])


if __name__ == "__main__":
    ak.to_parquet(ak.concatenate([jets_of(path) for path in sys.argv[2:]]), sys.argv[1])
