"""The shipped profiles, against real Slurm and HTCondor."""

import re
import shutil

import pytest
from projects import SAMPLE, eventually, output_of

ODD = "a folder l'é"
MID_EPOCH = re.compile(r"net  resumes in epoch 1, after [1-4]00 jets")


def assert_same_results(project, undisturbed):
    for stage in ("skim", "cache", "train", "predict"):
        assert project.digests(stage) == undisturbed.digests(stage)
    assert (project.results / "metrics.csv").read_text() == (undisturbed.results / "metrics.csv").read_text()
    page = (project.results / "report.html").read_text()
    assert "tt &lt;b&gt; &#34;é&#34; l&#39;a $(x)" in page
    assert SAMPLE not in page


@pytest.mark.parametrize("project", [ODD], indirect=True, ids=["odd folder"])
def test_slurm_gives_a_local_runs_results(project, undisturbed):
    project.run(profile="slurm")
    assert_same_results(project, undisturbed)
    jobs = project.slurm_jobs()
    stages = [job["what"].split("_")[1] for job in jobs]
    submitted = {stage: stages.count(stage) for stage in ("simulate", "skim", "train", "plot", "report")}
    assert submitted == {"simulate": 2, "skim": 1, "train": 2, "plot": 0, "report": 0}
    assert {job["state"] for job in jobs} == {"COMPLETED"}
    skims = jobs[stages.index("skim")]
    assert (skims["memory"], skims["time"]) == ("1500M", "10:00")  # two, one after the other


def test_htcondor_gives_a_local_runs_results(project, undisturbed):
    project.run(profile="htcondor")
    assert_same_results(project, undisturbed)
    jobs = project.htcondor_jobs()
    assert {job["RequestGPUs"] for job in jobs} == {"undefined"}
    training = next(job for job in jobs if job["JobBatchName"].startswith("train"))
    assert 4000 <= int(training["RequestMemory"]) < 4100
    assert training["AllowedExecuteDuration"] == "7200"


def test_training_goes_on_with_more_time_and_memory_after_slurms_time_limit(project, undisturbed):
    project.take_from(undisturbed, before="train")
    run = project.start_until_training_stalls(profile="slurm")
    (first,) = (job for job in project.slurm_jobs() if "net-" in job["what"])
    output_of("scontrol", "update", f"JobId={first['id']}", "TimeLimit=1")  # Slurm's shortest, a minute
    project.finish(run)
    first, second = (job for job in project.slurm_jobs() if "net-" in job["what"])
    assert (first["state"], second["state"], second["time"]) == ("TIMEOUT", "COMPLETED", "4:00:00")
    assert int(second["memory"][:-1]) == pytest.approx(2 * int(first["memory"][:-1]), abs=1)
    assert MID_EPOCH.search(project.log("train", "net"))
    assert project.digests("train") == undisturbed.digests("train")


def test_training_goes_on_after_htcondor_evicts_it(project, undisturbed):
    project.take_from(undisturbed, before="train")
    run = project.start_until_training_stalls(profile="htcondor")
    stalled = f'Iwd == "{project.folder}" && regexp("key=net-", Args)'
    output_of("condor_vacate_job", "-constraint", stalled)
    project.finish(run)
    assert eventually(lambda: output_of("condor_history", "-constraint", stalled, "-af", "NumJobStarts")) == "2\n"
    assert MID_EPOCH.search(project.log("train", "net"))
    assert project.digests("train") == undisturbed.digests("train")


@pytest.fixture
def wanting_two_gpus(project, undisturbed):
    """The smoke study's numbers at another size, since `smoke` asks for no GPU."""
    project.take_from(undisturbed, before="train")
    project.study["samples"][SAMPLE]["simulate"] = {
        key: value["smoke"] if isinstance(value, dict) else value
        for key, value in project.study["samples"][SAMPLE]["simulate"].items()
    }
    project.study["models"]["net"]["devices"] = 2
    shutil.rmtree(project.results / "work" / "train")
    return project


def run_and_find_no_gpu(project, profile):
    project.run("--until", "train", "--retries", "0", profile=profile, size="small", succeeds=False)
    # Once from each of torchrun's two processes, unless it stopped the second in time.
    assert 1 <= project.log("train", "net").count("Error: This job was given a GPU, and torch finds none") <= 2
    assert [path.parent.name.split("-")[0] for path in project.results.glob("work/train/*/model.json")] == [
        "kinematics"
    ]


@pytest.mark.parametrize(("option", "shown"), [("gpus", "TresPerJob=gres:gpu:2"), ("gres", "TresPerNode=gres:gpu:2")])
def test_a_slurm_job_asks_for_its_gpus_as_the_profile_spells_it(option, shown, wanting_two_gpus):
    project = wanting_two_gpus
    if option == "gres":
        project.edit_profile("slurm", "  with_gpus_gpu:", "  # with_gpus_gpu:")
        project.edit_profile("slurm", "# with_gpus_gres", "with_gpus_gres")
    project.edit_profile("slurm", "# slurm_partition: cpu", "slurm_partition: main")
    project.edit_profile("slurm", "# with_gpus_slurm_partition: gpu", "with_gpus_slurm_partition: accelerated")
    project.edit_profile("slurm", "# slurm_account", "slurm_account")
    run_and_find_no_gpu(project, "slurm")
    jobs = {"net-" in job["what"]: output_of("scontrol", "show", "job", job["id"]) for job in project.slurm_jobs()}
    for wanted in (shown, "Partition=accelerated", "Account=my_project", "NumNodes=1 ", "NumTasks=1 "):
        assert wanted in jobs[True].replace("gres/gpu", "gres:gpu")
    assert "Partition=main" in jobs[False]
    assert "gres" not in jobs[False].replace(str(project.folder), "")


def test_an_htcondor_job_asks_for_its_gpus(wanting_two_gpus):
    run_and_find_no_gpu(wanting_two_gpus, "htcondor")
    jobs = wanting_two_gpus.htcondor_jobs()
    assert {job["RequestGPUs"] for job in jobs} == {"2", "undefined"}


@pytest.mark.parametrize("project", [ODD], indirect=True, ids=["odd folder"])
def test_a_folder_that_htcondors_plugin_would_garble_is_refused_before_any_job(project):
    assert "htcondor plugin cannot pass on the ' ' in" in project.run(profile="htcondor", succeeds=False)
    assert not project.log("*")
