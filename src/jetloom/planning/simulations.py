"""The jobs that simulate a sample, each with its own seed."""

import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.paths import expand
from jetloom.study.detector import Detector
from jetloom.study.document import Document, Key
from jetloom.study.load import Loaded
from jetloom.study.samples import MAX_EVENTS, Simulation

_PYTHIA_SEEDS = 900_000_000
MAX_JOBS, _MAX_INCLUDES = 100_000, 10


def plan_simulations(name: str, simulation: Simulation, loaded: Loaded, jobs: Jobs, at: Key) -> list[Job]:
    with loaded.document.at(*at, "detector"):
        stage, detector = _detector(simulation, loaded)
    with loaded.document.at(*at):
        shards = _shards(simulation, loaded)
    identity = [loaded.study.seed, name if simulation.seed is None else simulation.seed]
    first_seed, planned = zlib.crc32(repr(identity).encode()), []
    for number, (settings, events, file) in enumerate(shards):
        # A file's seed follows its name and not its place in the list, so that adding one simulates only that one.
        title, offset = (Path(file).stem, zlib.crc32(file.encode())) if file else (number + 1, number)
        arguments = {"settings": settings, "events": events, "seed": 1 + (first_seed + offset) % _PYTHIA_SEEDS}
        if stage == "delphes":
            arguments["hepmc"] = file if simulation.hepmc else None
        planned.append(jobs.add(stage, f"{name} {title}", arguments | detector, files=[file] if file else []))
    return planned


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


@cache
def _check(settings: tuple[str, ...]) -> None:
    from jetloom.simulate.pythia import Generator  # only studies that simulate need Pythia

    Generator(list(settings), 1)


def _shards(simulation: Simulation, loaded: Loaded) -> list[tuple[list[str], int, str | None]]:
    """Each job's Pythia settings, number of events and input file."""
    process = _text(shipped.find("process", simulation.process, loaded.folders)) if simulation.process else ""
    lines = [line.strip() for line in [*process.splitlines(), *simulation.settings]]
    settings = [line for line in lines if line[:1].isalnum()]  # as in Pythia, any other line is a comment
    _check(tuple(settings))
    if any(line.lower().startswith("beams:lhef") and "=" in line[:12] for line in settings):
        raise JetloomError("With Beams:LHEF every job would read the same events. Name the files as `lhe` instead.")
    events = simulation.events or MAX_EVENTS
    if simulation.hepmc:
        return [([], events, path) for path in expand(simulation.hepmc, loaded.folders)]
    if simulation.lhe:
        paths = expand(simulation.lhe, loaded.folders)
        return [([*settings, "Beams:frameType = 4", f"Beams:LHEF = {path}"], events, path) for path in paths]
    if events > MAX_JOBS * simulation.events_per_job:
        raise JetloomError(f"This would take over {MAX_JOBS} jobs. Raise `events_per_job`.")
    step = simulation.events_per_job
    return [(settings, min(step, events - start), None) for start in range(0, events, step)]


def _detector(simulation: Simulation, loaded: Loaded) -> tuple[str, dict[str, Any]]:
    """The stage that simulates this detector, and its arguments for it."""
    path = shipped.find("detector", simulation.detector, loaded.folders)
    if path.suffix.lower() in (".yaml", ".yml"):
        if simulation.hepmc:
            raise JetloomError("The toy detector does not read HepMC files. Add `detector: delphes`.")
        document = Document().read(path)
        document.update({} if simulation.pileup is None else {"pileup": simulation.pileup})
        return "simulate", {"detector": document.validate(Detector), "enrich_bb": simulation.enrich_bb}
    if simulation.enrich_bb:
        raise JetloomError("`enrich_bb` needs the toy detector. Remove it, or give Delphes filtered `hepmc` files.")
    card = _card(path, path.parent, 0)
    if simulation.pileup and not re.search(r"^\s*module\s+PileUpMerger\s+PileUpMerger\b", card, re.MULTILINE):
        raise JetloomError(f"{path} has no module called PileUpMerger. Add one, or remove `pileup`.")
    return "delphes", {"card": card, "pileup": simulation.pileup}


def _card(path: Path, top: Path, depth: int) -> str:
    """A card with the files that it sources written out, so that a change to any of them reruns the simulation."""
    if not path.is_file() or depth > _MAX_INCLUDES:
        raise JetloomError(f"The card sources {path}, which is missing or sources itself. Put it beside the card.")
    sourced = re.compile(r"^[ \t]*source[ \t]+\"?([^\s\"]+)\"?[ \t]*$", re.MULTILINE)
    return sourced.sub(lambda match: _card(top / match[1], top, depth + 1), _text(path))
