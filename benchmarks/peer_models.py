"""The peers' networks at the sizes of ours. Each takes a dictionary of padded tensors, and gives a loss and logits."""

import logging
import sys
from types import ModuleType

import torch
from torch import nn
from torch.nn import functional

from jetloom.nn.vectors import four_momenta


def _flash(qkv, offsets, longest, dropout=0.0, softmax_scale=None):
    """The flash-attn package's call, served by the same kernel as PyTorch ships it."""
    query, key, value = qkv.unbind(dim=1)
    sizes = offsets, offsets, longest, longest
    return torch.ops.aten._flash_attention_forward(
        query, key, value, *sizes, dropout, False, False, scale=softmax_scale
    )[0]


class SaltGN2(nn.Module):
    def __init__(self, sizes, mode, origin_weights):
        super().__init__()
        for module, name, value in (
            ("ftag", "Flavours", {}),
            ("flash_attn", "flash_attn_varlen_qkvpacked_func", _flash),
        ):
            setattr(sys.modules.setdefault(module, ModuleType(module)), name, value)
        from salt import models

        node_features, jet_features, classes = sizes

        def head(outputs, inputs=128, **more):
            return {
                "input_size": inputs,
                "output_size": outputs,
                "hidden_layers": [128, 64, 32],
                "activation": "ReLU",
            } | more

        def classifier(name, source, count, weights=None, factor=1.0, **more):
            names, loss = [str(number) for number in range(count)], nn.CrossEntropyLoss(weights)
            return models.ClassificationTask(
                name=name,
                input_name=source,
                label=name,
                class_names=names,
                loss=loss,
                weight=factor,
                dense_config=head(count, **more),
            )

        vertexing = models.VertexingTask(
            name="vertex",
            input_name="tracks",
            label="VertexIndex",
            weight=1.5,
            loss=nn.BCEWithLogitsLoss(reduction="none"),
            dense_config=head(1, 256, context_size=128),
        )
        origins = classifier("OriginLabel", "tracks", 8, origin_weights, 0.5, context_size=128)
        tasks = nn.ModuleList([classifier("jet", "jets", classes), origins, vertexing])
        for task in tasks:
            task.global_object = "jets"
        initialiser = {
            "input_name": "tracks",
            "global_object": "jets",
            "variables": {"jets": list(range(jet_features)), "tracks": list(range(node_features))},
            "dense_config": {"output_size": 256, "hidden_layers": [256], "activation": "ReLU"},
        }
        encoder = models.Transformer(
            num_layers=4,
            embed_dim=256,
            out_dim=128,
            attn_type="flash-varlen" if "flash" in mode else "torch-meff",
            attn_kwargs={"num_heads": 8},
            dense_kwargs={"activation": "ReLU", "gated": True},
            num_registers=1,
        )
        self.net = models.SaltModel([initialiser], tasks, encoder=encoder, pool_net=models.GlobalAttentionPooling(128))

    def forward(self, batch):
        labels = {
            "jets": {"jet": batch["label"]},
            "tracks": {"OriginLabel": batch["origin"], "VertexIndex": batch["vertex"]},
        }
        outputs, losses = self.net(
            {"jets": batch["jets"], "tracks": batch["nodes"]}, {"tracks": ~batch["mask"]}, labels
        )
        return sum(losses.values()), outputs["jets"]["jet"]


class WeaverParT(nn.Module):
    def __init__(self, sizes, mode, _):
        super().__init__()
        from weaver.nn.model.ParticleTransformer import ParticleTransformer

        logging.disable(logging.INFO)
        self.net = ParticleTransformer(
            sizes[0], sizes[2], use_pre_activation_pair=False, compile_model="compiled" in mode
        )

    @staticmethod
    def prepare(geometry):
        return four_momenta(geometry).roll(-1, dims=1)

    def forward(self, batch):
        logits = self.net(batch["nodes"].mT, batch["geometry"].mT, batch["mask"][:, None])
        return functional.cross_entropy(logits, batch["label"]), logits


class WeaverParticleNet(nn.Module):
    def __init__(self, sizes, mode, _):
        super().__init__()
        from weaver.nn.model.ParticleNet import ParticleNet

        logging.disable(logging.INFO)
        blocks = [(16, (width,) * 3) for width in (64, 128, 256)]
        self.net = ParticleNet(
            sizes[0], sizes[2], blocks, [(256, 0.1)], use_fusion=False, compile_model="compiled" in mode
        )

    def forward(self, batch):
        logits = self.net(batch["geometry"].mT.contiguous(), batch["nodes"].mT.contiguous(), batch["mask"][:, None])
        return functional.cross_entropy(logits, batch["label"]), logits


class GeometricGN1(nn.Module):
    """GN1 as one writes it with torch_geometric."""

    def __init__(self, sizes, *_):
        super().__init__()
        from torch_geometric.nn import MLP, AttentionalAggregation, GATv2Conv

        self.initialiser = MLP([sizes[0] + sizes[1], 64, 64, 64, 64], norm=None)
        self.layers = nn.ModuleList(GATv2Conv(size, 64, heads=2, add_self_loops=False) for size in (64, 128, 128))
        self.pool = AttentionalAggregation(nn.Linear(128, 1))
        self.jet, self.origin, self.vertex = (
            MLP([128 * parts, 128, 64, 32, *last], norm=None)
            for parts, last in ((1, (16, sizes[2])), (2, (8,)), (3, (1,)))
        )

    @staticmethod
    def collate(batch):
        mask = batch["mask"]
        jet, number = mask.nonzero()[:, 0], mask.flatten().cumsum(0).view(mask.shape) - 1
        row, i, j = (mask[:, :, None] & mask[:, None]).nonzero().T
        x = torch.cat([batch["nodes"][mask], batch["jets"][jet]], dim=1)
        flat = {name: batch[name][mask] for name in ("origin", "vertex")}
        return flat | {
            "x": x,
            "jet": jet,
            "edges": torch.stack([number[row, j], number[row, i]]),
            "label": batch["label"],
        }

    def forward(self, batch):
        h, (i, j), vertex = self.initialiser(batch["x"]), batch["edges"], batch["vertex"]
        for layer in self.layers:
            h = layer(h, batch["edges"]).relu()
        pooled = self.pool(h, batch["jet"], dim_size=len(batch["label"]))
        logits, context = self.jet(pooled), pooled[batch["jet"]]
        origin = functional.cross_entropy(self.origin(torch.cat([h, context], dim=1)), batch["origin"])
        pairs = self.vertex(torch.cat([h[i], h[j], context[i]], dim=1))[:, 0]
        shared = functional.binary_cross_entropy_with_logits(pairs, (vertex[i] == vertex[j]).float())
        return functional.cross_entropy(logits, batch["label"]) + 0.5 * origin + 1.5 * shared, logits


PEERS = {"gn2": SaltGN2, "part": WeaverParT, "particlenet": WeaverParticleNet, "gn1": GeometricGN1}
NAMES = {"gn2": "Salt", "part": "weaver", "particlenet": "weaver", "gn1": "torch_geometric"}
