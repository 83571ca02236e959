"""Random jets, packed batches of them, and users' networks, for the tests of networks and training."""

import numpy as np
import torch
from torch import nn
from torch_geometric.nn import GCNConv, global_mean_pool

from jetloom.graphs.store import writing
from jetloom.ragged import Ragged, offsets_of
from jetloom.table import Table
from jetloom.training.blocks import Block
from jetloom.training.buffer import pack
from jetloom.training.packing import Packer


def random_jets(counts, node_features=3, jet_features=2, seed=0):
    rng, nodes = np.random.default_rng(seed), sum(counts)
    origin = rng.integers(0, 8, nodes).astype(np.int8)
    return Block(
        offsets_of(np.array(counts)),
        rng.normal(size=(nodes, node_features)).astype("f4"),
        rng.normal(size=(len(counts), jet_features)).astype("f4"),
        rng.integers(0, 3, len(counts)).astype(np.int32),
        rng.uniform(0.5, 2, len(counts)).astype("f4"),
        origin,
        np.where(origin < 2, -2, rng.integers(0, 3, nodes)).astype(np.int16),
    )


def packed(block, pairs, batch_size=1000, width=32, fixed=None, order=None):
    order = np.arange(len(block)) if order is None else order
    return [
        pack(block, layout, pairs) for layout in Packer(batch_size, pairs, width, fixed).layouts(block.counts, order)
    ]


def each_jet(block):
    """Each jet's nodes and own features, as tensors."""
    for jet, (first, end) in enumerate(zip(block.offsets, block.offsets[1:], strict=False)):
        yield torch.from_numpy(block.nodes[first:end]), torch.from_numpy(block.jets[jet])


def assert_same_with_gradients(ours, theirs, parameters, tolerance=2e-4):
    """Two outputs agree, and so do their gradients along one random direction."""
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)
    direction, parameters = torch.randn_like(ours), list(parameters)
    gradients = (
        torch.autograd.grad((output * direction).sum(), parameters, materialize_grads=True) for output in (ours, theirs)
    )
    for own, other in zip(*gradients, strict=True):
        torch.testing.assert_close(own, other, atol=tolerance * max(1, other.abs().max().item()), rtol=tolerance)


class GeometricNet(nn.Module):
    def __init__(self, node_features, jet_features, classes, width=16):
        super().__init__()
        self.own, self.convolution = nn.Linear(node_features, width), GCNConv(width, width)
        self.head = nn.Linear(width + jet_features, classes)

    def forward(self, data):
        x = self.convolution(self.own(data.x).relu(), data.edge_index).relu()
        return self.head(torch.cat([global_mean_pool(x, data.batch), data.u], dim=1))


class Diverging(GeometricNet):
    def forward(self, data):
        return super().forward(data) / 0


class PerNode(GeometricNet):
    def forward(self, data):
        return data.x


def random_cache(folder, size, by_class=False):
    """Two classes that differ in track_x; `by_class` stores one after the other, as two samples would be."""
    rng = np.random.default_rng(0)
    for split, rows in (("train", size), ("validation", size // 3)):
        label = np.arange(rows) * 2 // rows if by_class else rng.integers(0, 2, rows)
        tracks = Ragged.from_counts(rng.integers(0, 14, rows), {})
        columns = {name: rng.normal(0, 0.3, tracks.n_items).astype("f4") for name in ("eta", "phi", "deta", "dphi")}
        columns |= {name: rng.uniform(0.5, 5, tracks.n_items).astype("f4") for name in ("pt", "mass")}
        columns |= {"x": rng.normal(label[tracks.row]).astype("f4"), "origin": rng.integers(2, 5, tracks.n_items)}
        scalars = {"pt": rng.uniform(20, 200, rows), "number": np.arange(rows), "label": label}
        scalars |= {"event_id": np.arange(rows), "sample": np.zeros(rows, "i2"), "train_weight": np.ones(rows, "f4")}
        with writing(folder / f"{split}.parquet", "cache") as writer:
            writer.metadata = {"split": split, "classes": ["a", "b"], "samples": {"random": {}}, "definition": {}}
            writer.write(Table(rows, scalars, {"track": tracks.with_columns(**columns, vertex=columns["origin"] - 2)}))
    return folder
