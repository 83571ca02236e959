"""A study's exported models, put where users look for them."""

import json
import shutil
import sys
from pathlib import Path

import onnx

from jetloom.deploy.runtime import METADATA_KEY, reference_path
from jetloom.files import read_json, whole
from jetloom.model_folder import DESCRIPTION


def publish(out: Path, files: dict[str, Path], others: list[str]) -> None:
    """Copy each of `files` to `out`/onnx, with the working points that its model has been given since its training."""
    for name, path in files.items():
        graph, place = onnx.load(path), out / "onnx" / f"{name}.onnx"
        entry = next(each for each in graph.metadata_props if each.key == METADATA_KEY)
        points = read_json(out / "models" / name / DESCRIPTION)["working_points"]
        entry.value = json.dumps(json.loads(entry.value) | {"working_points": points})
        with whole(place) as scratch, whole(reference_path(place)) as reference:
            onnx.save(graph, scratch)
            shutil.copyfile(reference_path(path), reference)
    print(f"Exported to {out / 'onnx'}: {', '.join(files)}", file=sys.stderr)
    if others:
        print(f"Your own architectures are left to `jetloom export`: {', '.join(others)}", file=sys.stderr)
