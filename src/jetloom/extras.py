"""The optional parts of an installation."""

from importlib.util import find_spec

from jetloom.errors import JetloomError

_ONNX = ("onnx", "onnxruntime", "onnxscript")
MODULES = {
    "dask": ("distributed", "dask_jobqueue", "cryptography"),
    "htcondor": ("snakemake_executor_plugin_htcondor",),
    "onnx": _ONNX,
    "serve": (*_ONNX, "fastapi", "uvicorn"),
    "slurm": ("snakemake_executor_plugin_slurm",),
    "tune": ("optuna",),
    "xrootd": ("fsspec_xrootd",),
}


def require(extra: str, purpose: str) -> None:
    """Refuse, with the command that installs it, unless this extra of pyproject.toml is installed."""
    if missing := [module for module in MODULES[extra] if find_spec(module) is None]:
        raise JetloomError(
            f"{purpose} needs {', '.join(missing)}. Install the extra: pip install 'jetloom[{extra}]', "
            f"or in a checkout pip install '.[{extra}]'"
        )
