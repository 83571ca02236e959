"""Checkpoints: all that a training needs to go on as if it had never stopped."""

import hashlib
import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from jetloom.files import stamp, whole
from jetloom.training.group import Group

SECONDS_BETWEEN = 10.0
_SHARE_OF_TIME = 0.01  # the most that writing may take; a large model or a slow disk makes checkpoints rarer
STEPS_BETWEEN_VOTES = 20


@dataclass(frozen=True)
class Checkpoint:
    """`tensors` are by part and by name, and `place` is anything that JSON holds."""

    tensors: dict[str, dict[str, Tensor]]
    place: dict[str, Any]


class Checkpoints:
    """The last two in `folder`. `identity` describes the settings and the data, and only an equal one is resumed."""

    def __init__(self, folder: Path, identity: Any, group: Group, device: torch.device) -> None:
        self._paths = [folder / f"{name}.safetensors" for name in ("latest", "previous")]
        described = json.dumps([identity, group.size, device.type], sort_keys=True)
        self._about = stamp("checkpoint") | {"identity": hashlib.sha256(described.encode()).hexdigest()}
        self._group, self._device, self._steps = group, device, 0
        self._next = time.monotonic() + SECONDS_BETWEEN

    def due(self) -> bool:
        """To be asked after every step. Several processes must agree, which costs a wait, so they vote less often."""
        self._steps += 1
        due = time.monotonic() >= self._next
        if self._group.size == 1:
            return due
        return self._steps % STEPS_BETWEEN_VOTES == 0 and bool(
            self._group.total(torch.tensor(int(due), device=self._device))
        )

    def save(self, checkpoint: Checkpoint) -> None:
        """Every process calls this. The random generators are stored too."""
        generators = {name: self._group.each(value.to(self._device)) for name, value in self._generators().items()}
        parts, start = checkpoint.tensors | {"random": generators}, time.monotonic()
        if self._group.rank == 0:
            flat = {f"{part}/{name}": value for part, named in parts.items() for name, value in named.items()}
            self._write(
                {name: value.to("cpu", copy=True).contiguous() for name, value in flat.items()}, checkpoint.place
            )
        spent = time.monotonic() - start
        self._next = time.monotonic() + max(SECONDS_BETWEEN, spent / _SHARE_OF_TIME)

    def _write(self, tensors: dict[str, Tensor], place: dict[str, Any]) -> None:
        text, (latest, previous) = json.dumps({"about": self._about, "place": place}), self._paths
        with whole(latest) as scratch, scratch.open("wb") as stream:
            stream.write(save(tensors, {"jetloom": text, "digest": _digest(tensors, text)}))
            stream.flush()
            os.fsync(stream.fileno())
            if latest.exists():
                latest.replace(previous)

    def resume(self) -> Checkpoint | None:
        """The newest checkpoint that is sound and of this training. The random generators are set from it."""
        found = next(filter(None, map(self._read, self._paths)), None)
        if found:
            own = {name: states[self._group.rank].clone() for name, states in found.tensors["random"].items()}
            torch.set_rng_state(own["cpu"])
            if self._device.type == "cuda":
                torch.cuda.set_rng_state(own["cuda"], self._device)
        return found

    def _read(self, path: Path) -> Checkpoint | None:
        if not path.exists():
            return None
        try:
            with safe_open(path, "pt") as file:
                header = file.metadata() or {}
                tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        except SafetensorError:
            tensors, header = {}, {}
        if header.get("digest") != _digest(tensors, header.get("jetloom", "")):
            fault = "is damaged"
        elif (stored := json.loads(header["jetloom"]))["about"] != self._about:
            fault = "is from other settings, data or hardware"
        else:
            return Checkpoint(_by_part(tensors), stored["place"])
        if self._group.rank == 0:
            print(f"{path} {fault}, and is not resumed.", file=sys.stderr)
        return None

    def _generators(self) -> dict[str, Tensor]:
        on_gpu = {"cuda": torch.cuda.get_rng_state(self._device)} if self._device.type == "cuda" else {}
        return {"cpu": torch.get_rng_state()} | on_gpu


def _by_part(flat: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in flat.items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = value
    return parts


def _digest(tensors: dict[str, Tensor], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, value in sorted(tensors.items()):
        digest.update(f"{name} {value.dtype} {list(value.shape)}".encode())
        digest.update(value.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
