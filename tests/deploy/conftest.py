import re
import subprocess
import sys

import pytest
from deployed import MODELS, study_of, train_study

from jetloom.cli.deploy import export


@pytest.fixture(scope="session")
def results(toy_file, tmp_path_factory):
    """The folder of a study's results, as far as its models and their predictions."""
    return train_study(tmp_path_factory.mktemp("study"), study_of(toy_file, MODELS))


@pytest.fixture(scope="session")
def repository(results):
    """GN1, as `jetloom export --triton` writes it."""
    export([results / "models" / "gn1"], results / "repository", triton=True)
    return results / "repository"


@pytest.fixture(scope="session")
def address(results, repository):
    """Of a running `jetloom serve`."""
    models = [results / "models" / "gn1", results / "models" / "stacked", repository / "gn1" / "1" / "model.onnx"]
    command = [sys.executable, "-m", "jetloom", "serve", *models, "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.fullmatch(r"Serving gn1, stacked, model at http://(127.0.0.1:\d+)\n", server.stdout.readline())[1]
        finally:
            server.terminate()
