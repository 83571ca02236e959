import os
from pathlib import Path

import pytest
from helpers import cache_of, pythia_settings
from hypothesis import settings

from jetloom.graphs.skim import skim
from jetloom.readers.records import Reading
from jetloom.simulate.toy import simulate
from jetloom.study.detector import Detector

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "ttbar.root"
    simulate(path, pythia_settings("ttbar"), 700, 1, Detector())
    return path


@pytest.fixture(scope="session")
def toy_skim(toy_file):
    skim([str(toy_file)], toy_file.with_suffix(".parquet"), "flavour", Reading())
    return toy_file.with_suffix(".parquet")


@pytest.fixture(scope="session")
def toy_cache(toy_skim):
    return cache_of(toy_skim.parent / "cache", {"ttbar": [toy_skim]})


@pytest.fixture
def public():
    """Files that other people wrote."""
    if "JETLOOM_PUBLIC_DATA" not in os.environ:
        pytest.skip("JETLOOM_PUBLIC_DATA is not set")
    return Path(os.environ["JETLOOM_PUBLIC_DATA"])
