"""One simulation job with Delphes's own programs."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import IO, Any

import uproot

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.files import whole
from jetloom.readers.delphes import SIMULATION_KEY

_PILEUP_EVENTS_PER_COLLISION, _PB_PER_MB = 25, 1e9
_PILEUP_CARD = """set ExecutionPath TreeWriter
module TreeWriter TreeWriter { add Branch Delphes/stableParticles Particle GenParticle }
"""


def simulate(
    out: Path, settings: list[str], events: int, seed: int, card: str, pileup: float | None, hepmc: Path | None
) -> None:
    """`card` is the text of a card. The events are Pythia's with `settings`, or those of `hepmc`."""
    about: dict[str, Any] = {"pythia": settings, "most events": events, "seed": seed, "pileup": pileup}
    about["file_id"] = zlib.crc32(repr([card, hepmc, about]).encode()) << 31 | seed
    with whole(out) as scratch, tempfile.TemporaryDirectory(dir=out.parent) as name:
        folder = Path(name)
        # Delphes has a generator of its own, for the detector. Later settings win, so these follow the card.
        lines = [f"set Pileup {pileup or 0}", card, f"set RandomSeed {seed}", f"set MaxEvents {events}"]
        if pileup:
            store = _minimum_bias(folder, settings, pileup, seed)
            lines += [f"set PileUpMerger::PileUpFile {{{store}}}", f"set PileUpMerger::MeanPileUp {pileup}"]
        (folder / "card.tcl").write_text("\n".join(lines) + "\n", encoding="utf-8")
        if hepmc:
            _from_hepmc(folder / "card.tcl", hepmc, scratch)
        else:
            about |= _from_pythia(folder / "card.tcl", settings, events, seed, scratch)
        with uproot.update(scratch) as file:
            file[SIMULATION_KEY] = json.dumps(about)


def _from_pythia(card: Path, settings: list[str], events: int, seed: int, out: Path) -> dict[str, float]:
    own = [f"Main:numberOfEvents = {events}", "Random:setSeed = on", f"Random:seed = {seed}"]
    card.with_suffix(".cmnd").write_text("\n".join([*settings, *own]) + "\n", encoding="utf-8")
    printed = _run("DelphesPythia8", card, card.with_suffix(".cmnd"), out)
    total = re.search(r"\| sum +\|[\d ]+\| +(\S+)", printed)  # the last row of Pythia's table of cross-sections
    return {"cross_section": float(total[1]) * _PB_PER_MB} if total else {}


def _from_hepmc(card: Path, hepmc: Path, out: Path) -> None:
    plain = hepmc
    if hepmc.suffix == ".gz":
        plain = card.with_suffix(".hepmc")
        with gzip.open(hepmc) as packed, plain.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    with plain.open("rb") as stream:
        program = _reader_of(stream, hepmc)
    _run(program, card, out, plain)


def _reader_of(stream: IO[bytes], path: Path) -> str:
    header = stream.read(1000)
    for mark, program in ((b"HepMC::Asciiv3", "DelphesHepMC3"), (b"HepMC::IO_GenEvent", "DelphesHepMC2")):
        if mark in header:
            return program
    raise JetloomError(f"{path} is not a HepMC 2 or 3 text file. Check the path; a gzipped one must end in .gz.")


def _minimum_bias(folder: Path, settings: list[str], pileup: float, seed: int) -> Path:
    """This job's own store of pile-up collisions, at the hard scatter's energy."""
    card, events, store = folder / "pileup.tcl", folder / "pileup.root", folder / "pileup.store"
    card.write_text(_PILEUP_CARD, encoding="utf-8")
    energy = [line for line in settings if line.lower().startswith("beams:ecm")]
    count = max(100, round(_PILEUP_EVENTS_PER_COLLISION * pileup))
    _from_pythia(card, ["Beams:eCM = 13000", *energy, "SoftQCD:inelastic = on"], count, seed, events)
    _run("root2pileup", store, events)
    return store


def _run(program: str, *arguments: Path) -> str:
    home = os.environ.get("DELPHES_HOME", "")
    found = shutil.which(program, path=os.pathsep.join([home, f"{home}/bin"]) if home else None)
    if not found:
        raise JetloomError(
            f"{program} is not on the PATH, or in DELPHES_HOME. Run with --sdm conda, or install it with `micromamba "
            f"create -p ~/delphes -f {shipped.ROOT / 'envs' / 'delphes.yaml'}` and set DELPHES_HOME=~/delphes."
        )
    # What activating its conda environment would do: ROOT looks for its compiler on the PATH, and Pythia for its data.
    prefix, environment = Path(found).parents[1], dict(os.environ)
    environment["PATH"] = os.pathsep.join([str(Path(found).parent), *os.get_exec_path()])
    if (data := prefix / "share" / "Pythia8" / "xmldoc").is_dir():
        environment["PYTHIA8DATA"] = str(data)
    done = subprocess.run([found, *arguments], env=environment, capture_output=True, text=True, errors="replace")
    print(done.stdout, done.stderr)
    if done.returncode:
        complaints = [line for line in (done.stdout + done.stderr).splitlines() if re.search("ERROR|Error|Abort", line)]
        said = "\n".join(complaints[:5] or done.stderr.splitlines()[-5:])
        raise JetloomError(f"{program} failed with status {done.returncode}. Check the card and the settings.\n{said}")
    return done.stdout
