"""The device, the precision, and whether to compile."""

import shutil

import torch

from jetloom.errors import JetloomError
from jetloom.study.models import Training

# Compiling takes about a minute. These many steps of a shipped network at a usual batch size win that back.
_STEPS_TO_REPAY = {"cuda": 5000, "cpu": 2000}


def choose_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise JetloomError(
            "`device: cuda` was asked for, and torch finds no GPU. Check the job's resources and driver."
        )
    if wanted == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", torch.cuda.current_device())


def uses_bf16(settings: Training, device: torch.device) -> bool:
    return settings.precision == "auto" and device.type == "cuda" and torch.cuda.is_bf16_supported(False)


def compiles(settings: Training, device: torch.device, steps: int) -> bool:
    if settings.compile != "auto":
        return settings.compile
    supported = device.type == "cpu" or torch.cuda.get_device_capability(device) >= (7, 0)
    return supported and steps >= _STEPS_TO_REPAY[device.type] and shutil.which("g++") is not None
