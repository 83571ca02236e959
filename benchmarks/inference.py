"""Exported and served models at their full sizes, with untrained weights. The peer of an export is torch itself."""

import os
import subprocess
import sys
import time

import gevent
import numpy as np
import torch
import tritonclient.http as triton

from benchmarks.common import WORK, Row
from benchmarks.jets import KIND_OF, blueprint, random_cache
from jetloom.deploy.export import export
from jetloom.deploy.model import Model
from jetloom.deploy.runtime import Exported
from jetloom.deploy.signature import crop
from jetloom.graphs.store import Stored
from jetloom.training.blocks import Blocks
from jetloom.training.description import keep_data
from jetloom.training.saved import save

JETS, BATCH = {"track": 512, "part": 128}, 32
CLIENTS, REQUESTS = 32, 2048


def run(cases=("gn1", "gn2", "particlenet", "part", "serve")):
    torch.set_num_threads(1)
    for name in cases:
        if name == "serve":
            yield from served("gn1")
            continue
        model, path, jets = prepared(name)
        runners, singles, batches = (
            (Exported(path, threads=1), model),
            batched(model, jets, 1),
            batched(model, jets, BATCH),
        )
        yield Row(f"onnx {name}, one jet", *(np.median(seconds(each, singles)) for each in runners), "s", "median")
        rates = (len(singles) / sum(seconds(each, batches)) for each in runners)
        yield Row(f"onnx {name}, batches of {BATCH}", *rates, note="jets sorted by size")


def prepared(name):
    """The model, its ONNX file, and the padded inputs of some jets."""
    folder, described = WORK / f"inference-{name}", blueprint(name)
    stored = Stored(random_cache(KIND_OF[name], JETS[KIND_OF[name]]) / "train.parquet", "cache")
    block = Blocks(stored, described.columns, 1).sample()
    torch.manual_seed(0)
    save(
        folder,
        described.build(),
        described,
        {"name": name, "table": {}} | keep_data(folder, described.columns, block, stored),
    )
    export(model := Model(folder), path := WORK / f"{name}.onnx")
    return model, path, model.padded(block)


def batched(model, jets, size):
    """Each is padded to its own largest jet."""
    order = np.argsort(-jets["mask"].sum(axis=1))
    jets = {name: values[order] for name, values in jets.items()}
    parts = (crop(jets, model.signature.inputs, at, size, jets["mask"][at].sum()) for at in range(0, len(order), size))
    return [{name: values.copy() for name, values in part.items()} for part in parts]


def seconds(runner, inputs):
    runner.run(inputs[0])
    clock = [time.perf_counter(), *(runner.run(tensors) and time.perf_counter() for tensors in inputs)]
    return np.diff(clock)


def served(name):
    """One jet in each request. The server has one thread for the model, and the clients are one other process."""
    model, path, jets = prepared(name)
    singles = batched(model, jets, 1)
    requests = [singles[index] for index in np.random.default_rng(0).integers(len(singles), size=REQUESTS)]
    command = [sys.executable, "-m", "jetloom", "serve", model.folder, path, "--port", "0", "--device", "cpu"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ) as server:
        try:
            address = server.stdout.readline().rpartition("//")[2].strip()
            for runtime, served_as in (("torch", model.folder.name), ("onnxruntime", name)):
                load(address, served_as, requests[:64], CLIENTS)
                for clients, own in ((1, requests[:512]), (CLIENTS, requests)):
                    yield Row(f"serve {name} in {runtime}, {clients} at once", **load(address, served_as, own, clients))
        finally:
            server.terminate()


def load(address, name, requests, clients):
    """Each client sends its next request when it has the answer to the last."""
    waits, wanted = [], [triton.InferRequestedOutput("probabilities")]

    def ask(own):
        for tensors in own:
            inputs = [triton.InferInput(key, v.shape, triton.np_to_triton_dtype(v.dtype)) for key, v in tensors.items()]
            sent = time.perf_counter()
            client.infer(name, [each.set_data_from_numpy(tensors[each.name()]) for each in inputs], outputs=wanted)
            waits.append(time.perf_counter() - sent)

    with triton.InferenceServerClient(address, concurrency=clients) as client:
        batches, start = -executions(client, name), time.perf_counter()
        gevent.joinall([gevent.spawn(ask, requests[first::clients]) for first in range(clients)], raise_error=True)
        rate, batches = len(requests) / (time.perf_counter() - start), batches + executions(client, name)
    median, slow = 1000 * np.quantile(waits, [0.5, 0.99])
    return {
        "ours": rate,
        "note": f"median {median:.1f} ms; 99% in {slow:.1f} ms; {len(requests) / batches:.1f} in a batch",
    }


def executions(client, name):
    return client.get_inference_statistics(name)["model_stats"][0]["execution_count"]
