import pytest
from matplotlib.figure import Figure

from jetloom.report import plots


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The working folder of a module's study. The figures that every study has are slow, and tested with the demo."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path := tmp_path_factory.mktemp("study"))
        for name in ("roc_figure", "score_figure", "input_figure", "loss_figure"):
            patch.setattr(plots, name, lambda *_: Figure((1, 1)))
        yield path
