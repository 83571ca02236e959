"""The real command, on a port of the loopback address, with Triton's own client."""

import asyncio
import json

import awkward as ak
import httpx
import numpy as np
import pytest
import tritonclient.http as triton
from helpers import flat

from jetloom.deploy.batching import Batcher
from jetloom.deploy.model import Model
from jetloom.deploy.signature import crop
from jetloom.errors import JetloomError

pytestmark = pytest.mark.xdist_group("deploy")


@pytest.fixture
def client(address):
    with triton.InferenceServerClient(address, concurrency=16) as client:
        yield client


@pytest.fixture(scope="module")
def gn1(results):
    return Model(results / "models" / "gn1")


def inputs_of(tensors, binary=True):
    kinds = {name: triton.np_to_triton_dtype(values.dtype) for name, values in tensors.items()}
    return [triton.InferInput(n, v.shape, kinds[n]).set_data_from_numpy(v, binary) for n, v in tensors.items()]


def test_the_server_describes_itself_and_its_models(client, gn1):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert [client.is_model_ready(*model) for model in (["gn1"], ["gn1", "1"], ["gn1", "2"], ["gn3"])] == [1, 1, 0, 0]
    assert [model["name"] for model in client.get_model_repository_index()] == ["gn1", "stacked", "model"]
    jets = client.get_model_metadata("gn1")["inputs"][2]
    assert (jets["shape"], jets["columns"][:2], jets["units"][:2]) == ([-1, 3], ["pt", "eta"], ["GeV", "1"])


@pytest.mark.parametrize(("name", "binary"), [("gn1", True), ("gn1", False), ("model", True)])
def test_it_returns_what_predict_returns(name, binary, client, gn1, toy_skim):
    jets = ak.from_parquet(toy_skim)[:150]
    tensors, expected = gn1.tensors(jets), gn1.predict(jets)
    wanted = [triton.InferRequestedOutput(output, binary) for output in ("probabilities", "origin", "vertex")]
    found = client.infer(name, inputs_of(tensors, binary), outputs=wanted, request_id="é")
    assert found.get_response()["id"] == "é"
    assert found.as_numpy("probabilities")[:, 1] == pytest.approx(flat(expected.p_c), abs=1e-5)
    assert found.as_numpy("origin")[tensors["mask"], 3] == pytest.approx(flat(expected.track_p_FromB), abs=1e-5)
    assert found.as_numpy("vertex")[tensors["mask"], 0].tolist() == flat(expected.track_found_vertex).tolist()


def test_concurrent_requests_of_different_sizes_are_batched_and_each_gets_its_own(client, gn1):
    def executions():
        return client.get_inference_statistics("gn1")["model_stats"][0]["execution_count"]

    examples, before = gn1.examples(), executions()
    requests = [crop(examples, gn1.signature.inputs, jet, 1 + jet % 2, jet % 9) for jet in range(30)]
    pending = [client.async_infer("gn1", inputs_of(tensors)) for tensors in requests]
    for tensors, answer in zip(requests, [each.get_result() for each in pending], strict=True):
        for name, values in gn1.run(tensors).items():
            assert answer.as_numpy(name) == pytest.approx(values, abs=1e-5)
    assert executions() > before


def test_requests_that_wait_run_together_and_a_faulty_one_fails_alone(gn1):
    async def together(requests):
        return await asyncio.gather(*map(batcher.infer, requests), return_exceptions=True)

    examples, batcher = gn1.examples(), Batcher(gn1)
    requests = [crop(examples, gn1.signature.inputs, jet, 1, 9 - jet) for jet in range(6)]
    answers = asyncio.run(together(requests))
    assert (batcher.batches_run, batcher.jets_served) == (1, 6)
    requests[2] = requests[2] | {"jets": requests[2]["jets"] * np.nan}
    for place, (before, after) in enumerate(zip(answers, asyncio.run(together(requests)), strict=True)):
        if place == 2:
            assert isinstance(after, JetloomError)
        else:
            assert after["vertex_pairs"] == pytest.approx(before["vertex_pairs"], abs=1e-5)


def jets(shape=(1, 5), data=(50, 0.5, -1, -1, -1), **changes):
    return {"inputs": [{"name": "jets", "datatype": "FP32", "shape": shape, "data": data} | changes]}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (jets(), 200, "probabilities"),
        (jets(data=[[50, 0.5, -1, -1, -1]]), 200, "probabilities"),
        (b"{", 400, "no KServe v2 request"),
        (jets(name="jet"), 400, "takes the inputs ['jets']"),
        (jets(datatype="FP64"), 400, "datatype FP32"),
        (jets(shape=(-1, 5)), 400, "inputs.0.shape.0"),
        (jets(shape=(10**9, 5)), 400, "5000000000 numbers"),
        (jets(shape=(5, 1)), 400, "needs [5, 5]"),
        (jets(shape=(5,)), 400, "must have the shape"),
        (jets(shape=(0, 5), data=[]), 400, "no jet"),
        (jets(data=["a"] * 5), 400, "5 numbers"),
        (jets(data=[1e99] * 5), 400, "not finite"),
        (jets(data=None, parameters={"binary_data_size": 20}), 400, "5 numbers"),
        (jets() | {"outputs": [{"name": "probability"}]}, 400, "Did you mean 'probabilities'"),
        (jets((5000, 5), [1] * 25000), 413, "at most 4096 jets"),
        pytest.param(b" " * (2**24 + 1), 413, "at most 16777216 bytes", id="long"),
        pytest.param([b" " * 2**20] * 17, 413, "at most 16777216 bytes", id="long, in chunks"),
    ],
)
def test_requests_are_answered_or_refused_with_the_reason(body, status, words, address):
    content = json.dumps(body) if isinstance(body, dict) else iter(body) if isinstance(body, list) else body
    answer = httpx.post(f"http://{address}/v2/models/stacked/infer", content=content, trust_env=False, verify=False)
    assert answer.status_code == status
    assert words in (answer.text if status == 200 else answer.json()["error"])


def test_errors_reach_tritons_client(client):
    with pytest.raises(triton.InferenceServerException, match="Did you mean 'gn1'"):
        client.infer("gn2", inputs_of({"jets": np.ones((1, 3), "f4")}))
    with pytest.raises(triton.InferenceServerException, match="Compressed"):
        client.infer("stacked", inputs_of({"jets": np.ones((1, 5), "f4")}), request_compression_algorithm="gzip")


def test_on_loopback_it_answers_only_to_its_own_name(address):
    with httpx.Client(trust_env=False, verify=False) as client:
        statuses = [
            client.get(f"http://{address}/v2", headers={"Host": host}).status_code for host in ("localhost", "a.test")
        ]
    assert statuses == [200, 400]
