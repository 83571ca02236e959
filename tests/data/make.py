"""Make the Delphes fixtures again: `DELPHES_HOME=... python tests/data/make.py`. They are from Delphes 3.5.1."""

import os
from pathlib import Path

from jetloom import shipped
from jetloom.simulate.delphes import simulate

HERE = Path("tests/data")  # relative, since a ROOT file records the path that it was written to


def settings(process):
    return [*shipped.find("process", process).read_text().splitlines(), "PartonLevel:MPI = off"]


stock = Path(os.environ["DELPHES_HOME"], "cards", "delphes_card_ATLAS.tcl").read_text()
simulate(HERE / "ttbar_stock_atlas.root", settings("ttbar"), 24, 11, stock, None, None)
simulate(HERE / "hh_pileup.root", settings("hh"), 8, 12, shipped.find("detector", "delphes").read_text(), 10, None)
