"""The jobs that make each sample's skims, and the columns that those will have."""

from dataclasses import dataclass
from pathlib import Path

from jetloom.graphs.columns import skim_columns
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.paths import expand
from jetloom.planning.simulations import plan_simulations
from jetloom.readers import open_source
from jetloom.readers.delphes import USUAL_CONTENTS
from jetloom.readers.records import Reading
from jetloom.readers.toy import Toy
from jetloom.study.load import Loaded
from jetloom.study.recipes import RECIPES


@dataclass(frozen=True)
class Skims:
    jobs: list[Job]
    columns: list[str]


def plan_skims(name: str, loaded: Loaded, jobs: Jobs) -> Skims:
    sample, graphs = loaded.study.samples[name], loaded.study.graphs
    recipe = RECIPES[graphs.recipe]
    reading = Reading(graphs.jets, recipe.large_r, graphs.constituents, graphs.smear)
    arguments = {"recipe": graphs.recipe, "reading": reading, "radius": graphs.radius}
    if sample.simulate:
        made = plan_simulations(name, sample.simulate, loaded, jobs)
        skims = [jobs.add("skim", job.title, arguments | {"files": job.outputs}, after=[job]) for job in made]
        contents = USUAL_CONTENTS if made[0].stage == "delphes" else Toy.contents
    else:
        with loaded.document.at("samples", name, "files"):
            paths = expand(sample.files, loaded.folders)
            with open_source(paths[0], reading) as source:
                contents = source.contents
        skims = [jobs.add("skim", Path(path).stem, arguments | {"files": [path]}, files=[path]) for path in paths]
    return Skims(skims, skim_columns(contents, recipe, reading))
