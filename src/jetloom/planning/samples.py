"""The jobs that make each sample's skims, and the columns that those will have."""

import glob
import zlib
from dataclasses import dataclass
from pathlib import Path

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.graphs.columns import skim_columns
from jetloom.planning.jobs import Job, Jobs
from jetloom.readers import open_source
from jetloom.readers.records import Contents, Reading
from jetloom.readers.toy import Toy
from jetloom.study.detector import Detector
from jetloom.study.document import Document
from jetloom.study.load import Loaded
from jetloom.study.recipes import RECIPES
from jetloom.study.samples import Simulation

_PYTHIA_SEEDS = 900_000_000
MAX_SIMULATION_JOBS = 100_000


@dataclass(frozen=True)
class Skims:
    jobs: list[Job]
    columns: list[str]


def plan_skims(name: str, loaded: Loaded, jobs: Jobs) -> Skims:
    sample, graphs = loaded.study.samples[name], loaded.study.graphs
    recipe = RECIPES[graphs.recipe]
    reading = Reading(graphs.jets, recipe.large_r, graphs.constituents, graphs.smear)
    arguments = {"recipe": graphs.recipe, "reading": reading, "radius": graphs.radius}
    contents: Contents
    if sample.simulate:
        made = _simulations(name, sample.simulate, loaded, jobs)
        skims = [jobs.add("skim", job.title, arguments | {"files": job.outputs}, after=[job]) for job in made]
        contents = Toy.contents
    else:
        with loaded.document.at("samples", name, "files"):
            paths = _expand(sample.files, loaded.folders)
            with open_source(paths[0], reading) as source:
                contents = source.contents
        skims = [jobs.add("skim", Path(path).stem, arguments | {"files": [path]}, files=[path]) for path in paths]
    return Skims(skims, skim_columns(contents, recipe, reading))


def _expand(patterns: list[str], folders: tuple[Path, ...]) -> list[str]:
    found: dict[Path, str] = {}
    for pattern in patterns:
        matches = next(filter(None, (_matches(pattern, folder) for folder in folders)), None)
        if not matches:
            raise JetloomError(f"No file matches {pattern!r}, in {' or '.join(map(str, folders))}. Check the path.")
        for path in matches:
            if (real := path.resolve()) in found:
                raise JetloomError(f"{path} is listed twice, once as {found[real]}. List each file once.")
            found[real] = str(path)
    return list(found.values())


def _matches(pattern: str, folder: Path) -> list[Path]:
    folder = Path() if folder == Path.cwd() else folder
    path = Path(pattern).expanduser()
    if (folder / path).is_file():
        return [folder / path]
    names = glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207 (Path.glob refuses absolute patterns)
    return [folder / name for name in sorted(names) if (folder / name).is_file()]


def _simulations(name: str, simulation: Simulation, loaded: Loaded, jobs: Jobs) -> list[Job]:
    from jetloom.simulate.pythia import Generator  # only studies that simulate need Pythia

    at = ("samples", name, "simulate")
    with loaded.document.at(*at, "process"):
        process = shipped.find("process", simulation.process, loaded.folders)
        lines = [line.strip() for line in process.read_text(encoding="utf-8-sig", errors="replace").splitlines()]
        settings = [line for line in lines if line[:1].isalnum()]  # as in Pythia, any other line is a comment
    with loaded.document.at(*at):
        Generator([*settings, *simulation.settings], 1)
        if simulation.events > MAX_SIMULATION_JOBS * simulation.events_per_job:
            raise JetloomError(f"This would take over {MAX_SIMULATION_JOBS} jobs. Raise `events_per_job`.")
    with loaded.document.at(*at, "detector"):
        detector = Document().read(shipped.find("detector", simulation.detector, loaded.folders)).validate(Detector)

    identity = [loaded.study.seed, name if simulation.seed is None else simulation.seed]
    first_seed, planned = zlib.crc32(repr(identity).encode()), []
    for number, start in enumerate(range(0, simulation.events, simulation.events_per_job)):
        arguments = {
            "settings": [*settings, *simulation.settings],
            "events": min(simulation.events_per_job, simulation.events - start),
            "seed": 1 + (first_seed + number) % _PYTHIA_SEEDS,
            "detector": detector,
        }
        planned.append(jobs.add("simulate", f"{name} {number + 1}", arguments))
    return planned
