"""The KServe v2 protocol's inference request and response, in JSON or with Triton's binary tensor extension."""

import json
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, FailFast, Field, NonNegativeInt, ValidationError

from jetloom.deploy.signature import Port, Signature, Tensors
from jetloom.errors import JetloomError, suggest
from jetloom.ragged import Array

HEADER_LENGTH = "Inference-Header-Content-Length"
_DTYPES: dict[str, np.dtype[Any]] = {"FP32": np.dtype("<f4"), "BOOL": np.dtype("u1")}
_Name = Annotated[str, Field(max_length=256)]


class _Parameters(BaseModel):
    binary_data_size: NonNegativeInt | None = None  # of an input
    binary_data: bool | None = None  # of an output
    binary_data_output: bool = False  # of the request


class _Output(BaseModel):
    name: _Name
    parameters: _Parameters = _Parameters()


class _Input(_Output):
    shape: Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], FailFast(), Field(max_length=8)]
    datatype: _Name
    data: list[Any] | None = None


class _Request(BaseModel):
    id: _Name | None = None
    parameters: _Parameters = _Parameters()
    inputs: Annotated[list[_Input], FailFast(), Field(max_length=16)]
    outputs: Annotated[list[_Output], FailFast(), Field(max_length=64)] = []


@dataclass(frozen=True)
class Request:
    """`outputs` says, of each output that is wanted, whether it goes back as bytes."""

    id: str | None
    tensors: Tensors
    outputs: dict[str, bool]


def metadata(port: Port) -> dict[str, Any]:
    """The protocol's three keys, and what the last axis holds."""
    about = {"columns": port.columns, "units": port.units}
    return {"name": port.name, "datatype": port.datatype, "shape": port.sizes} | about


def decode(body: bytes, header_length: str | None, signature: Signature) -> Request:
    """With a `header_length`, that many bytes are JSON and the inputs' bytes follow, in their order."""
    length = str(len(body)) if header_length is None else header_length
    if not (length.isdecimal() and len(length) < 20 and int(length) <= len(body)):
        raise JetloomError(f"{HEADER_LENGTH} must be the length of the body's JSON part.")
    request, rest, tensors = _parsed(body[: int(length)]), memoryview(body)[int(length) :], {}
    ports = {port.name: port for port in signature.inputs}
    if sorted(given := [each.name for each in request.inputs]) != sorted(ports):
        raise JetloomError(f"The model takes the inputs {list(ports)}, each once, and the request has {given}.")
    for each in request.inputs:
        size = each.parameters.binary_data_size or 0
        tensors[each.name], rest = _tensor(each, ports[each.name], rest[:size]), rest[size:]
    if len(rest):
        raise JetloomError(f"{len(rest)} bytes follow the last input. Check each binary_data_size.")
    signature.check(tensors)
    return Request(request.id, tensors, _wanted(request, [port.name for port in signature.outputs]))


def _parsed(text: bytes) -> _Request:
    try:
        return _Request.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        raise JetloomError(f"This is no KServe v2 request. In {place}: {first['msg']}.") from error


def _tensor(given: _Input, port: Port, raw: memoryview) -> Array:
    if given.datatype != port.datatype:
        raise JetloomError(f"The input {port.name} must have the datatype {port.datatype}, not {given.datatype}.")
    if (given.data is None) == (given.parameters.binary_data_size is None):
        raise JetloomError(f"The input {port.name} needs either data or a binary_data_size.")
    try:
        with np.errstate(over="ignore"):  # what overflows is then refused as not finite
            values = np.frombuffer(raw, _DTYPES[port.datatype]) if given.data is None else np.array(given.data, "f4")
        if values.ndim > 1 and values.size and list(values.shape) != given.shape:
            raise ValueError(f"they are nested as {list(values.shape)}")
        return values.astype(port.dtype).reshape(given.shape)
    except (ValueError, TypeError, OverflowError) as error:
        raise JetloomError(
            f"The input {port.name} has the shape {given.shape}, so its data must be {prod(given.shape)} numbers: "
            f"{str(error)[:200]}."
        ) from error


def _wanted(request: _Request, names: list[str]) -> dict[str, bool]:
    usual, wanted = request.parameters.binary_data_output, {}
    for output in request.outputs:
        if output.name not in names:
            raise JetloomError(f"The model has no output {output.name!r}. {suggest(output.name, names)}")
        wanted[output.name] = usual if output.parameters.binary_data is None else output.parameters.binary_data
    return wanted or dict.fromkeys(names, usual)


def encode(model: str, version: str, request: Request, results: Tensors) -> tuple[bytes, dict[str, str]]:
    """The response's body and headers."""
    outputs, chunks = [], []
    for name, binary in request.outputs.items():
        values = results[name].astype(_DTYPES["FP32"], copy=False)
        content = {"parameters": {"binary_data_size": values.nbytes}} if binary else {"data": values.ravel().tolist()}
        outputs.append({"name": name, "datatype": "FP32", "shape": values.shape} | content)
        chunks += [values.tobytes()] if binary else []
    identity = {} if request.id is None else {"id": request.id}
    head = json.dumps({"model_name": model, "model_version": version, **identity, "outputs": outputs}).encode()
    if not chunks:
        return head, {"Content-Type": "application/json"}
    return b"".join([head, *chunks]), {"Content-Type": "application/octet-stream", HEADER_LENGTH: str(len(head))}
