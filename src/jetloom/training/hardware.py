"""The device, the precision, and whether to compile."""

import os
import platform
import shutil

import torch

from jetloom.errors import JetloomError
from jetloom.memory import keep_freed_memory
from jetloom.study.models import Training

# Compiling takes up to a minute or two, which a run of this many parameters times nodes seen wins back.
# On a CPU compiled steps are no faster, so there it is never worth it.
_WORK_TO_REPAY = 5e13


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise JetloomError(
            "`device: cuda` was asked for, and torch finds no GPU. Check the job's resources and driver."
        )
    if os.environ.get("JETLOOM_NEEDS_GPU") and wanted != "cpu" and not torch.cuda.is_available():
        raise JetloomError(
            f"This job was given a GPU, and torch finds none on {platform.node()}. Check the driver, and that torch is "
            "a CUDA build. To run on CPUs, remove the profile's `with_gpus_` entries, or set `device: cpu`."
        )
    if wanted == "cpu" or not torch.cuda.is_available():
        keep_freed_memory()
        return torch.device("cpu")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= torch.cuda.device_count():
        raise JetloomError(f"`devices` is more than the {torch.cuda.device_count()} GPUs that the job has. Lower it.")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def uses_bf16(settings: Training, device: torch.device) -> bool:
    return settings.precision == "auto" and device.type == "cuda" and torch.cuda.is_bf16_supported(False)


def compiles(settings: Training, device: torch.device, work: float) -> bool:
    if settings.compile != "auto":
        return settings.compile
    supported = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (7, 0)
    return supported and work >= _WORK_TO_REPAY and shutil.which("gcc") is not None  # Triton builds its launchers
