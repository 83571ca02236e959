"""The device, the precision, and whether to compile."""

import os
import shutil

import torch

from jetloom.errors import JetloomError
from jetloom.study.models import Training

# Compiling takes up to a minute or two, which a run of this many parameters times nodes seen wins back.
_WORK_TO_REPAY = {"cuda": 5e13, "cpu": 2e12}


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise JetloomError(
            "`device: cuda` was asked for, and torch finds no GPU. Check the job's resources and driver."
        )
    if wanted == "cpu" or not torch.cuda.is_available():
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
    supported = device.type == "cpu" or torch.cuda.get_device_capability(device) >= (7, 0)
    return supported and work >= _WORK_TO_REPAY[device.type] and shutil.which("g++") is not None
