"""The examples of docs/deployment.md."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import awkward as ak
import cloudpickle
import pytest
import yaml
from deployed import planned, study_of, train_study
from helpers import flat

from jetloom import shipped
from jetloom.cli.deploy import predict

pytestmark = pytest.mark.xdist_group("deploy")


def examples(language):
    page = (shipped.ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)


def run(text):
    Path("example.py").write_text(text)
    return runpy.run_path("example.py")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_python_onnxruntime_and_the_server_agree(results, repository, address, toy_skim):
    shutil.copytree(results / "models", "results/demo/models")
    shutil.copy(repository / "gn1" / "1" / "model.onnx", "gn1.onnx")
    shutil.copy(toy_skim, "jets.parquet")
    direct, _, exported, served = examples("python")
    expected = flat(run(direct)["scores"].p_b[:100])
    for text in (exported, served.replace("127.0.0.1:8000", address)):
        assert run(text)["probabilities"][:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.filterwarnings("ignore")  # coffea's own, and that CMS's jets are not the toy's
def test_the_coffea_processor_gives_what_the_command_does(public, toy_file):
    from coffea import processor
    from coffea.nanoevents import PFNanoAODSchema

    study = study_of(
        toy_file, {"ip3d": {"architecture": "ip_likelihood"}}, graphs={"tracks": {"select": "track_pt > 1"}}
    )
    model, file = train_study(Path(), study) / "models" / "ip3d", str(public / "cms" / "pfnano.root")
    tagging = cloudpickle.loads(cloudpickle.dumps(run(examples("python")[1])["Tagging"](model)))
    runner = processor.Runner(processor.IterativeExecutor(status=False), schema=PFNanoAODSchema, chunksize=5)
    found = runner({"sample": [file]}, tagging, treename="Events")["p_b"]
    predict(model, [file], Path("scores.parquet"), other_jets=True, device="cpu")
    expected = flat(ak.from_parquet("scores.parquet").p_b)
    assert found == pytest.approx(expected, abs=1e-5)
    assert expected.std() > 0.05


def test_the_study_of_earlier_models_plans(results, toy_file):
    shutil.copytree(results / "models", "earlier")
    jobs = planned(study_of(toy_file, yaml.safe_load(examples("yaml")[0])["models"])).jobs.by_key.values()
    functions = {job.title: job.call["function"].partition(":")[2] for job in jobs if job.stage == "train"}
    assert functions == {"frozen": "adopt", "tuned": "train", "kinematics": "train"}


def test_another_workflow_imports_this_one_and_its_target_export():
    Path("Snakefile").write_text(examples("snakemake")[0])
    command = [sys.executable, "-m", "snakemake", "mine", "jetloom_export", "--dry-run", "--quiet", "rules"]
    listed = subprocess.run(command, capture_output=True, text=True, check=True)
    counts = dict(re.findall(r"^(\w+) +(\d+)$", listed.stdout + listed.stderr, re.MULTILINE))
    assert (counts["mine"], counts["jetloom_simulate"]) == ("1", "2")
    assert counts["jetloom_onnx"] == counts["jetloom_train"]
