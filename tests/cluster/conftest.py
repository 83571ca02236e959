"""These tests run inside sandbox.py, by `make test-cluster`, and are not collected anywhere else."""

import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock

if "JETLOOM_TEST_SITE" in os.environ:
    sys.path.insert(0, str(Path(__file__).parent))
    from projects import Project
collect_ignore_glob = ["faults"] if "JETLOOM_TEST_SITE" in os.environ else ["*"]


@pytest.fixture(scope="session")
def undisturbed():
    """A plain local run, made once for all of pytest's workers."""
    with FileLock(Path.home() / "undisturbed.lock"):
        project = Project(Path.home() / "undisturbed")
        if not (project.results / "report.html").exists():
            project.run("--cores", "2")
    return project


@pytest.fixture
def project(request, tmp_path):
    project = Project(tmp_path / getattr(request, "param", "é"))
    yield project
    project.kill()
