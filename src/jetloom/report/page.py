"""The report: one page that needs no other file."""

import base64
import math
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, LIMIT, UNDECIDED

_LIBRARIES = ("jetloom", "snakemake", "uproot", "pyarrow", "numpy", "torch")


def with_error(row: dict[str, Any] | None) -> str:
    """A metric, to two digits of its error.

    >>> with_error({"value": 123.456, "error": 4.321}), with_error({"value": 0.98765, "error": 0.00123})
    ('123.5 ± 4.3', '0.9877 ± 0.0012')
    """
    if row is None or not math.isfinite(row["value"]):
        return "n/a"
    if row.get("note") == LIMIT:
        return f"> {row['value']:,.0f}"
    if not row["error"] > 0:
        return f"{row['value']:.3g}"
    digits = min(max(1 - math.floor(math.log10(row["error"])), 0), 6)
    return f"{row['value']:,.{digits}f} ± {row['error']:,.{digits}f}"


def render(
    study: dict[str, Any],
    cache: dict[str, Any],
    evaluations: list[dict[str, Any]],
    models: dict[str, list[dict[str, Any]]],
    missing_inputs: dict[str, list[str]],
    figures: Path,
) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"with_error": with_error, "number": "{:,.0f}".format, "brief": "{:.4g}".format}
    metrics = {
        (row["evaluation"], row["model"], row["metric"], row.get("background"), row.get("working_point")): row
        for results in evaluations
        for row in results["metrics"]
    }
    return environment.get_template("page.html").render(
        study=study,
        study_text=yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
        cache=cache,
        evaluations=evaluations,
        metric=lambda *key: metrics.get(key),
        models=models,
        missing_inputs=missing_inputs,
        images={path.stem: base64.b64encode(path.read_bytes()).decode() for path in figures.glob("*.png")},
        versions={name: version(name) for name in _LIBRARIES},
        date=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        undecided=UNDECIDED,
        enough=ENOUGH_SURVIVORS,
    )
