"""Class probabilities for the jets of a cache, by the packed path that trained the model."""

from pathlib import Path

import numpy as np
import torch

from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored, writing
from jetloom.nn.tagger import Tagger
from jetloom.ragged import Array
from jetloom.table import Table
from jetloom.training.blocks import Blocks
from jetloom.training.hardware import choose_device
from jetloom.training.loader import Loader
from jetloom.training.packing import Packer
from jetloom.training.saved import load

KEYS = ("file_id", "entry", "jet_index")
# Nodes in a batch: enough to fill a GPU, and few enough to stay in a CPU's cache.
_BATCH_NODES = {"cuda": 100_000, "cpu": 2000}


def predict(out: Path, model: Path, cache: Path, device: str, memory_gb: float) -> None:
    """Write `validation.parquet` and `test.parquet` in `out`: the cache's rows in order, with KEYS and `p_CLASS`."""
    tagger, blueprint = load(model)
    for split in ("validation", "test"):
        stored = Stored(cache / f"{split}.parquet", "cache")
        scores = probabilities(tagger, Blocks(stored, blueprint.columns, memory_gb), choose_device(device))
        if not np.isfinite(scores).all():
            raise JetloomError(f"The model in {model} gives scores that are not finite. Look for a division by zero.")
        columns = {f"p_{name}": scores[:, index] for index, name in enumerate(blueprint.classes)}
        with writing(out / f"{split}.parquet", "predictions") as writer:
            writer.metadata = {"split": split, "classes": blueprint.classes}
            writer.write(Table(stored.n_rows, stored.read(KEYS).scalars | columns))


def probabilities(tagger: Tagger, blocks: Blocks, device: torch.device) -> Array:
    """[jets, classes]. The network runs in fp32 on any device, and the softmax in float64, so that no tail is lost."""
    counts = blocks.sample().counts
    batch_size = int(_BATCH_NODES[device.type] / (1 + counts.sum() / max(len(counts), 1))) + 1
    loader = Loader(blocks, Packer.suiting(counts, batch_size, tagger.network.pairs, fixed=False), device)
    found = np.empty((len(blocks), len(blocks.stored.metadata["classes"])))
    tagger.to(device)
    with torch.inference_mode():
        for packed in loader.batches():
            found[packed.jets] = tagger(packed.batch)["jet"][: len(packed.jets)].double().softmax(dim=1).cpu().numpy()
    return found
