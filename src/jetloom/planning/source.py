"""Which study a Snakemake workflow is to run."""

from pathlib import Path
from typing import Any

from jetloom import shipped
from jetloom.study.load import Loaded, load_study


def study_of(workflow: Any) -> Loaded:
    """The one that its config names as `study`, or that the config itself is, or else the demo.

    Given with --configfile, it is read again from there, so that errors have line numbers. A `module` has only the
    config that the importing workflow gives it.
    """
    given, config, demo = workflow.config_settings, dict(workflow.config), [shipped.find("study", "demo", ())]
    if "study" in config:
        return load_study([shipped.find("study", str(config.pop("study")))], config)
    if workflow.modifier.parent_modifier is not None:
        return load_study([] if "samples" in config else demo, config)
    return load_study([Path(path) for path in given.configfiles] or demo, given.config)
