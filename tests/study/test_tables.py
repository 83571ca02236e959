"""Mistakes in further tables, variations, analyses and claims are named before any job; changes rerun little."""

import pytest
from helpers import STOCK

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.planning.plan import plan_study
from jetloom.study.load import load_study

CLAIM = "Lepton identity helps"


def planned(name, **changes):
    return plan_study(load_study([shipped.find("study", name, ())], {"size": "smoke"} | changes))


def nested(path, value):
    first, _, rest = path.partition("/")
    return {first: nested(rest, value) if rest else value}


@pytest.mark.parametrize(
    ("study", "path", "value", "message"),
    [
        ("flavour", f"claims/{CLAIM}/order", "gn1_lepton > gn1", "Unknown model 'gn1_lepton'.*'gn1_lep'"),
        ("flavour", f"claims/{CLAIM}/order", "gn1_lep", "Write an ordering"),
        ("flavour", f"claims/{CLAIM}/metric", "rejections", "'rejection'"),
        ("flavour", f"claims/{CLAIM}/background", "lite", "'light'"),
        ("flavour", f"claims/{CLAIM}/working_point", 70, "write 0.7"),
        ("flavour", "graphs/compute", [], r"Add `compute: \[secondary_vertices\]`"),
        ("flavour", "graphs/compute", "secondary_vertex", "'secondary_vertices'"),
        ("flavour", "graphs/tracks/select", "track_pt > sv_mass", "cannot choose them"),
        ("flavour", "models/dips/classes", ["b", "charm"], "Unknown class 'charm'"),
        ("flavour", "models/dips/classes", ["c", "light"], "Unknown model 'dips'"),
        ("flavour", "models/dips/scores", "dips", "Break the circle"),
        ("flavour", "variations/nothing", {"track_efficiency": 1}, "changes nothing"),
        ("flavour", "evaluations/ttbar/analyses/profile", {}, "'profiles'"),
        ("flavour", "evaluations/ttbar/analyses/profiles/bin", {}, r"profiles.bin: Unknown key.*'bins'"),
        ("flavour", "evaluations/ttbar/analyses/profiles/bins/pt", [50, 20], "each above the last"),
        ("flavour", "evaluations/ttbar/analyses/origins/models", "dips", "predicts no track"),
        ("flavour", "evaluations/ttbar/analyses/vertices/models", "gn1_origin_only", "predicts no track"),
        ("flavour", "evaluations/ttbar/analyses/closure", {}, "tagged_events"),
        ("truth_tagging", "models/gnn/allow_truth", [], "node_flavour.*does not measure"),
        ("truth_tagging", "models/toy_gnn/extra_inputs", "node_label", "does not measure"),
        ("truth_tagging", "models/toy_gnn/extra_inputs", "node_score", "does not measure"),
        ("truth_tagging", "models/gnn/table", "jets", "tagged_events"),
        ("truth_tagging", "tagged_events/top_pairs/tagger", "gnn", "circle"),
        ("truth_tagging", "tagged_events/top_pairs/cuts", [4, 3, 2, 1], "higher cut"),
        ("truth_tagging", "tables/toy_jets/split", {"test": 0.5}, "share the `split`"),
        ("xbb", "models/xbb/scores", [], "Name them as its `scores`"),
        ("xbb", "tables/subjets/radius", 0.8, "the same `jets`, `radius`"),
        ("xbb", "models/gi/decorrelate", {"method": "disco", "variable": "m"}, "Unknown column 'm'"),
        ("xbb", "samples/dijets/simulate/detector", "delphes", "toy detector"),
    ],
)
def test_a_mistake_is_named(study, path, value, message):
    with pytest.raises(JetloomError, match=message):
        planned(study, **nested(path, value))


@pytest.mark.parametrize(
    ("study", "path", "value", "stages", "trained"),
    [
        ("flavour", f"claims/{CLAIM}/published", "other words", {"report"}, set()),
        (
            "flavour",
            "variations/more",
            {"jet_energy_scale": 0.9},
            {"cache", "predict", "evaluate", "plot", "report"},
            set(),
        ),
        ("xbb", "models/subjet_tagger/epochs", 3, None, {"subjet_tagger", "xbb", "mlp_xbb"}),
        ("truth_tagging", "models/tagger/epochs", 3, None, {"tagger", "map", "gnn"}),
    ],
)
def test_a_change_reruns_only_what_follows_from_it(study, path, value, stages, trained):
    before, after = (planned(study, **changes).jobs.by_key for changes in ({}, nested(path, value)))
    new = [job for key, job in after.items() if key not in before]
    assert {job.title for job in new if job.stage == "train"} == trained
    assert stages is None or {job.stage for job in new} == stages


@pytest.mark.parametrize("size", ["small", "paper"])
@pytest.mark.parametrize("study", ["flavour", "truth_tagging", "xbb"])
def test_the_larger_sizes_plan(study, size):
    assert len(planned(study, size=size).jobs.by_key) >= len(planned(study).jobs.by_key)


def test_a_shower_variation_uses_each_samples_own_detector_and_leaves_files_alone():
    samples = {"ttbar": {"simulate": None, "files": str(STOCK)}, "zprime": {"simulate": {"detector": "delphes"}}}
    jobs = planned("flavour", samples=samples).jobs.by_key.values()
    made = {job.title: job for job in jobs if job.stage in ("simulate", "delphes")}
    assert {title: job.stage for title, job in made.items()} == {
        "zprime 1": "delphes",
        "zprime softer shower 1": "delphes",
    }
    nominal, varied = (job.call["arguments"] for job in sorted(made.values(), key=lambda job: job.title))
    assert varied["settings"] == [*nominal["settings"], "TimeShower:alphaSvalue = 0.15"]
    assert varied["seed"] != nominal["seed"]
