"""Skims and caches made by each of Dask's back ends are those of a plain run."""

import pytest
from distributed import LocalCluster


@pytest.fixture(autouse=True)
def simulated(project, undisturbed):
    project.take_from(undisturbed, before="skim")


def assert_same_tables(project, undisturbed):
    for stage in ("skim", "cache"):
        assert project.digests(stage) == undisturbed.digests(stage)


def test_a_local_cluster_chosen_in_the_profile_gets_its_cores_from_slurm(project, undisturbed):
    project.edit_profile("slurm", "# dask_cluster: slurm", "dask_cluster: local")
    project.edit_profile("slurm", "# dask_workers: 20", "dask_workers: 2")
    project.run("--until", "cache", profile="slurm")
    assert_same_tables(project, undisturbed)
    assert [job["cpus"] for job in project.slurm_jobs()] == ["2", "2"]
    assert "4500M" in [job["memory"] for job in project.slurm_jobs()]


def test_slurm_workers_of_which_one_is_killed(project, undisturbed):
    project.study["dask"] = {"cluster": "slurm", "workers": 1, "options": {"queue": "main", "interface": "lo"}}
    (project.folder / "kill-a-worker").touch()
    project.run("--until", "cache")
    assert_same_tables(project, undisturbed)
    assert not (project.folder / "kill-a-worker").exists()
    assert len(project.slurm_jobs()) >= 3


def test_htcondor_workers(project, undisturbed):
    options = {"interface": "lo", "job_extra_directives": {"getenv": "true"}}
    project.study["dask"] = {"cluster": "htcondor", "workers": 1, "options": options}
    project.run("--until", "cache")
    assert_same_tables(project, undisturbed)
    assert len(project.htcondor_jobs()) >= 3


def test_a_scheduler_that_runs_already(project, undisturbed):
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        project.study["dask"] = {"address": cluster.scheduler_address}
        project.run("--until", "cache")
        assert cluster.scheduler.n_tasks >= 3
    assert_same_tables(project, undisturbed)
