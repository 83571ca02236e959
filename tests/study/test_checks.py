"""Mistakes in a study are named before any job starts."""

from pathlib import Path

import pytest
from helpers import STOCK

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.planning.plan import plan_study
from jetloom.study.detector import Detector
from jetloom.study.document import Document
from jetloom.study.load import load_study

STUDY = f"""samples:
  ttbar: {{files: {STOCK}}}
graphs:
  select: pt > 20
classes:
  b: HadronConeExclTruthLabelID == 5
  light: HadronConeExclTruthLabelID == 0
models:
  net:
    architecture: gn1
    learning_rate: 1e-3
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(content):
    Path("study.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return plan_study(load_study([Path("study.yaml")]))


def jobs(plan, stage):
    return [job for job in plan.jobs.by_key.values() if job.stage == stage]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "learning_rate",
            "learning_rat",
            r"study.yaml, line 11: models.net.learning_rat: Unknown key.*'learning_rate'",
        ),
        ("classes", "clases", r"line 5: clases: .*'classes'"),
        ("gn1", "gnn1", r"line 10: .*architecture 'gnn1'.*'gn1'"),
        ("gn1", "nets:Mine", r"line 10: .*module 'nets' is not installed"),
        ("gn1", "jetloom.models.gn1:GN", r"defines no 'GN'.*'GN1'"),
        ("pt > 20", "PT > 20", r"line 4: graphs.select: Unknown column 'PT'.*'pt'"),
        ("pt > 20", "track_pt > 20", r"line 4: .*value for each track"),
        ("LabelID == 5", "Label == 5", r"line 6: .*'HadronConeExclTruthLabelID'"),
        ("select: pt > 20", "recipe: flavor", r"line 4: .*'flavour'"),
        ("1e-3", "-1", r"line 11: .*greater than 0"),
        ("learning_rate: 1e-3", "options: {layer: 2}", r"line 11: .*option 'layer'.*'layers'"),
        ("learning_rate: 1e-3", "options: {layers: 2.5}", r"line 11: models.net.options.layers: .*integer.*2.5"),
        ("gn1", "dips\n    options: {phi: [8, wide]}", r"line 11: models.net.options.phi.1: .*integer.*'wide'"),
        ("learning_rate: 1e-3", "inputs: [track_n_pixel_hits]", r"line 11: .*column 'track_n_pixel_hits'"),
        ("learning_rate: 1e-3", "extra_inputs: track_origin", r"depend on track_origin.*allow_truth"),
        ("learning_rate: 1e-3", "extra_inputs: part_pt", r"not both"),
        ("learning_rate: 1e-3", "architecture: gn2", r"line 11: 'architecture' is given twice"),
        ("select: pt > 20", "tracks: {select: track_origin > 1}", r"depend on track_origin"),
        ("select: pt > 20", "features: {pt: 2 * pt}", r"no column has"),
        ("  net:", "\tnet:", r"line 9: not valid YAML"),
        ("  net:", "  =net:", r"starts with a letter"),
        (".root", "_*.root", r"line 2: .*No file matches"),
        (f"{STOCK}", f"[{STOCK}, {STOCK.parent}/ttbar*]", r"listed twice"),
        (f"files: {STOCK}", "simulate: {process: tbar, events: 5}", r"'ttbar'"),
        (f"files: {STOCK}", "simulate: {process: ttbar, evnts: 5}", r"simulate.evnts: .*'events'"),
        (f"files: {STOCK}", "simulate: {process: ttbar, events: 5, settings: 'No:such = on'}", r"No:such"),
        ("models:", "evaluations: {all: {baseline: nett}}\nmodels:", r"line 8: .*'net'"),
        ("models:", "evaluations: {all: {working_points: [70]}}\nmodels:", r"write 0.7"),
        ("models:", "a: &a [*a]\nmodels:", r"looping alias"),
    ],
    ids=range(29),
)
def test_mistakes(old, new, message):
    with pytest.raises(JetloomError, match=message):
        planned(STUDY.replace(old, new))


def test_options_in_quotes_keep_their_meaning():
    options = "    options: {layers: '2', vertex_weight: '0'}\n"
    quoted, plain = (jobs(planned(STUDY + text), "train")[0] for text in (options, options.replace("'", "")))
    assert quoted.key == plain.key
    study = STUDY.replace("gn1", "gat") + "    inputs: track_d0\n    geometry: track_dr\n"
    job = jobs(planned(study + "    options: {residual: 'false'}\n"), "train")[0]
    assert job.call["arguments"]["blueprint"]["options"] == {"residual": False}


def test_truth_needs_naming_even_behind_a_feature():
    study = STUDY.replace("select: pt > 20", "features: {n_b: count(track_origin == 3)}") + "    extra_inputs: n_b\n"
    with pytest.raises(JetloomError, match="track_origin"):
        planned(study)
    assert (
        "n_b"
        in jobs(planned(study + "    allow_truth: track_origin\n"), "train")[0].call["arguments"]["blueprint"]["inputs"]
    )


@pytest.mark.parametrize(
    "saved",
    [
        STUDY.replace("\n", "\r\n").encode("utf-8-sig"),
        STUDY.encode("utf-16"),
        "---\n# A title\n\n" + STUDY.replace("1e-3", "0.001").replace("pt > 20", '"pt  >  20"'),
    ],
    ids=["windows", "utf-16", "respelt"],
)
def test_a_study_as_people_save_it_is_the_same_study(saved):
    assert planned(saved).report.key == planned(STUDY).report.key


def test_keywords_in_any_case_and_keys_without_a_value():
    typed = STUDY.replace("gn1", "GN1").replace("graphs:", "title:\ntraining:\ngraphs:\n  recipe: Flavour")
    assert jobs(planned(typed), "train") == jobs(planned(STUDY), "train")


def test_default_inputs_are_those_that_exist():
    plan = planned(STUDY)
    assert "track_d0_significance" in jobs(plan, "train")[0].call["arguments"]["blueprint"]["inputs"]
    assert "track_n_pixel_hits" in plan.report.call["arguments"]["missing_inputs"]["net"]


def test_each_simulation_job_has_its_own_seed_and_more_events_keep_the_old_jobs():
    def simulations(events):
        source = f"simulate: {{process: ttbar, events: {events}, events_per_job: 100}}"
        return jobs(planned(STUDY.replace(f"files: {STOCK}", source)), "simulate")

    few, many = simulations(300), simulations("1e3")
    assert len({job.call["arguments"]["seed"] for job in many}) == 10
    assert many[:3] == few


@pytest.mark.parametrize("size", ["smoke", "small", "paper"])
@pytest.mark.parametrize("path", sorted(shipped.ROOT.glob("config/studies/*")), ids=lambda path: path.stem)
def test_shipped_studies_plan_at_every_size(path, size):
    assert jobs(plan_study(load_study([path], {"size": size})), "train")


def test_the_shipped_toy_detector_states_the_defaults():
    assert Document().read(shipped.find("detector", "toy")).validate(Detector) == Detector()
