"""Labels against a plain loop over events, which shares no code with the package and reads the files by itself."""

import math

import fastjet
import numpy as np
import pytest
import uproot
from helpers import PILEUP, STOCK, delta_r, flat, skimmed

from jetloom.physics import species
from jetloom.physics.ancestry import annotate
from jetloom.physics.labels import cone_labels
from jetloom.ragged import Ragged

NAMES = {"pid": "PID", "mother": "M1", "id": "fUniqueID", "pt": "PT", "pileup": "IsPU"}


def records(tree, collection, fields, **renamed):
    """Each event's objects, as dictionaries."""
    if tree.name == "Delphes":
        branches = {
            field: f"{collection}.{(NAMES | renamed).get(field, field.capitalize())}" for field in fields.split()
        }
    else:
        branches = {field: f"{collection}_{field}" for field in fields.split()}
    columns = [tree[branch].array().tolist() for branch in branches.values()]
    return [
        [dict(zip(branches, row, strict=True)) for row in zip(*event, strict=True)]
        for event in zip(*columns, strict=True)
    ]


def heaviest_quark(pid):
    if 1_000_000 <= abs(pid) < 9_000_000 or abs(pid) >= 9_900_000:
        return 0
    first, second, third, _ = map(int, f"{abs(pid):04d}"[-4:])
    return 0 if not (second and third) or (not first and second == third) else max(first, second)


def kind(particle):
    pid = abs(particle["pid"])
    return pid if pid in (15, 25) else heaviest_quark(pid)


def last_ones(particles, wanted, min_pt):
    mothers = {child["mother"] for child in particles if kind(child) == wanted}
    return [p for i, p in enumerate(particles) if kind(p) == wanted and i not in mothers and p["pt"] > min_pt]


def origin(particles, index):
    above = []
    while (index := particles[index]["mother"]) >= 0:
        above.append(particles[index])
    kinds = set(map(kind, above))
    if 5 in kinds:
        return 4 if 4 in kinds else 3
    if kinds & {4, 15}:
        return 5 if 4 in kinds else 6
    return 7 if {abs(p["pid"]) for p in above} & {310, 3122, 3112, 3222, 3312, 3322, 3334} else 2


def owner(jets, item, cone):
    near = [(delta_r(jet, item), index) for index, jet in enumerate(jets) if delta_r(jet, item) < cone(jet)]
    return min(near)[1] if near else None


def plain_events(path):
    with uproot.open(path) as file:
        delphes = "Delphes" in file
        tree = file["Delphes" if delphes else "Events"]
        particles = records(tree, "Particle", "pid status mother pt eta phi x y z" + " id" * delphes)
        tracks = records(tree, "Track", "pt eta phi particle" + " pileup" * delphes)
        events = list(zip(records(tree, "Jet", "pt eta phi"), tracks, particles, strict=True))[:100]
    for _, tracks, particles in events if delphes else ():
        places = {particle["id"]: place for place, particle in enumerate(particles)}
        for track in tracks:
            track["particle"] = -1 if track["pileup"] else places[track["particle"]["ref"]]
    return events


@pytest.mark.parametrize("which", ["stock", "pileup", "toy"])
def test_jet_by_jet_and_track_by_track(which, toy_file, tmp_path):
    path = {"stock": STOCK, "pileup": PILEUP, "toy": toy_file}[which]
    rows = skimmed(path, tmp_path)
    rows = iter(
        rows[["entry", "jet_index", "HadronConeExclTruthLabelID", "track_pt", "track_origin", "track_vertex"]].tolist()
    )
    labels, origins = set(), set()
    for entry, (jets, tracks, particles) in enumerate(plain_events(path)):
        hit = {k: {owner(jets, p, lambda _: 0.3) for p in last_ones(particles, k, 5)} for k in (5, 4, 15)}
        owners = [
            owner(jets, track, lambda jet: 0.239 + math.exp(-1.22 - 1.64e-5 * 1000 * jet["pt"])) for track in tracks
        ]
        primary = next(
            p for i, p in reversed(list(enumerate(particles))) if p["pid"] == 211 and origin(particles, i) == 2
        )
        for index in range(len(jets)):
            row = next(rows)
            assert (row["entry"], row["jet_index"]) == (entry, index)
            assert row["HadronConeExclTruthLabelID"] == next((k for k in hit if index in hit[k]), 0)
            own = sorted((t for t, j in zip(tracks, owners, strict=True) if j == index), key=lambda t: -t["pt"])
            links = [track["particle"] for track in own]
            assert row["track_pt"] == [track["pt"] for track in own]
            assert row["track_origin"] == [origin(particles, link) if link >= 0 else -link - 1 for link in links]

            known, vertices = [[primary[axis] for axis in "xyz"]], []
            for link in links:
                point = [particles[link][axis] for axis in "xyz"]
                if link >= 0 and all(math.dist(point, other) >= 0.1 for other in known):
                    known.append(point)
                vertices.append(-2 if link < 0 else next(n for n, v in enumerate(known) if math.dist(point, v) < 0.1))
            assert row["track_vertex"] == vertices
            labels.add(row["HadronConeExclTruthLabelID"])
            origins.update(row["track_origin"])
    assert labels >= {0, 5}
    assert origins >= {"stock": {2, 3, 4, 5, 7}, "pileup": {0, 2, 3, 4}, "toy": set(range(8))}[which]


def pseudojet(item, index, scale=1.0):
    pt, mass = item["pt"], item.get("mass", 0.0)
    px, py, pz = pt * math.cos(item["phi"]), pt * math.sin(item["phi"]), pt * math.sinh(item["eta"])
    made = fastjet.PseudoJet(*(scale * value for value in (px, py, pz, math.hypot(px, py, pz, mass))))
    made.set_user_index(index)
    return made


@pytest.mark.parametrize("stored", [None, "FatJet"])
def test_ghost_counts_against_one_clustering_for_each_event(stored, tmp_path):
    rows = skimmed(PILEUP, tmp_path, "large_r", jets=stored)
    with uproot.open(PILEUP) as file:
        tree = file["Delphes"]
        flow = [records(tree, "EFlowTrack", "pt eta phi mass")]
        flow += [records(tree, name, "pt eta phi", pt="ET") for name in ("EFlowPhoton", "EFlowNeutralHadron")]
        events = zip(
            records(tree, "Particle", "pid mother pt eta phi mass"),
            records(tree, "Track", "pt eta phi"),
            *flow,
            strict=True,
        )
    for entry, (particles, tracks, *inputs) in enumerate(events):
        vectors = [pseudojet(item, 0) for items in inputs for item in items] + [pseudojet(t, 1, 1e-12) for t in tracks]
        vectors += [
            pseudojet(p, k, 1e-12) for k, cut in ((25, 100), (5, 5), (4, 5)) for p in last_ones(particles, k, cut)
        ]
        sequence = fastjet.ClusterSequence(vectors, fastjet.JetDefinition(fastjet.antikt_algorithm, 1.0))
        jets = sorted(sequence.inclusive_jets(150 if stored else 50), key=lambda jet: -jet.pt())
        for jet, row in zip(jets, rows[rows.entry == entry], strict=True):
            held = [item.user_index() for item in jet.constituents()]
            assert (row.pt, row.mass) == pytest.approx((jet.pt(), jet.m()), rel=2e-3)
            found = row.GhostHBosonsCount, row.GhostBHadronsFinalCount, row.GhostCHadronsFinalCount
            assert (*found, len(row.track_pt), len(row.part_pt)) == tuple(map(held.count, (25, 5, 4, 1, 0)))
    assert np.count_nonzero(flat((rows.GhostHBosonsCount == 1) & (rows.GhostBHadronsFinalCount == 2))) >= 8


def event(**columns):
    return Ragged.from_counts(
        np.array([len(next(iter(columns.values())))]), {k: np.array(v) for k, v in columns.items()}
    )


@pytest.mark.parametrize(
    ("pid", "mother", "label", "extended"),
    [
        ([513, 511, -511, 421], [-1, 0, 1, 2], 5, 5),  # excited, then mixed, then decayed to charm: one hadron
        ([511, 521], [-1, -1], 5, 55),
        ([511, 421], [-1, -1], 5, 54),
        ([411, 4122], [-1, -1], 4, 44),
        ([15, 15], [1, -1], 15, 15),  # a child stored before its mother
        ([553, 443, 5103, 9900443, 4900111, 5], [-1] * 6, 0, 0),
        ([21, 21], [1, 0], 0, 0),  # a loop in the record
    ],
)
def test_awkward_records(pid, mother, label, extended):
    particles = annotate(
        event(pid=pid, mother=mother, pt=[10.0] * len(pid), eta=[0.0] * len(pid), phi=[3.1] * len(pid))
    )
    found = cone_labels(event(eta=[0.0], phi=[-3.1]), particles)
    assert [values[0] for values in found.values()] == [label, extended]


def test_kinds_of_large_codes():
    assert (species.kinds(np.array([10511, 20413, 100443, 1000512])) & 3).tolist() == [1, 2, 0, 0]


def test_prompt_leptons_are_flagged_and_not_those_of_b_decays(toy_file, tmp_path):
    rows = skimmed(toy_file, tmp_path)
    flagged = flat(rows.is_prompt_lepton)
    # One W in nine gives an electron, and the calorimeter makes a jet of it.
    assert 0.1 < flagged.sum() / 700 < 2 / 9 + 0.03
    assert np.mean(flat(rows.HadronConeExclTruthLabelID)[flagged] == 5) < 0.1
    assert not flat(rows.is_pileup).any()
