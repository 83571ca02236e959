"""Commands on users' files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from jetloom.errors import JetloomError


def skim(
    files: Annotated[list[str], typer.Argument(metavar="FILE...")],
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    recipe: Literal["flavour", "large_r"] = "flavour",
    jets: Annotated[str | None, typer.Option(help="A stored collection. By default large_r clusters its own.")] = None,
    select: Annotated[str | None, typer.Option(help="Replaces the recipe's cut on jets.")] = None,
    radius: Annotated[float | None, typer.Option(min=0.01, help="Of large_r's anti-kT.")] = None,
    constituents: Annotated[bool, typer.Option(help="Write the part_* columns.")] = True,
    smear: Annotated[bool, typer.Option(help="Smear impact parameters that Delphes stored as exact.")] = True,
) -> None:
    """Skim and label jets, one row for each."""
    from jetloom.cutflow import READ
    from jetloom.graphs.skim import skim as skim_files
    from jetloom.readers.records import Reading
    from jetloom.study.recipes import RECIPES

    if out.exists() and any(Path(path).exists() and out.samefile(path) for path in files):
        raise JetloomError(f"{out} is one of the files to skim. Give --out another name.")
    chosen = RECIPES[recipe]
    selection = replace(chosen.selection, cut=select or chosen.selection.cut)
    cutflow = skim_files(files, out, recipe, Reading(jets, chosen.large_r, constituents, smear), radius, selection)
    read = {level: steps[READ] for level, steps in cutflow.steps.items()}
    print(f"{out}: {cutflow.left('jet'):,} of {read['jet']:,} jets, from {read['event']:,} events")
    for note, count in cutflow.notes.items():
        print(f"  {count:,} {note}")
