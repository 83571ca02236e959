"""Models behind the HTTP form of the KServe v2 protocol."""

import asyncio
import socket
from importlib.metadata import version
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from jetloom.deploy import protocol
from jetloom.deploy.batching import MAX_JETS, MAX_NODES, MAX_PAIRS, Batcher, fits
from jetloom.deploy.runtime import Exported
from jetloom.deploy.signature import Runner, extent
from jetloom.errors import JetloomError, suggest

MAX_BYTES, MAX_CONNECTIONS, BODY_SECONDS = 16 * 2**20, 256, 30
_VERSION = "1"
_of_server, _of_model = APIRouter(), APIRouter()


def load(path: Path, device: str, trust_code: bool) -> Runner:
    """An exported file in onnxruntime, or a model's folder in torch."""
    if path.suffix == ".onnx" and not path.is_dir():
        return Exported(path)
    from jetloom.deploy.model import Model  # torch takes seconds to load

    model = Model(path, device, trust_code)
    model.signature  # noqa: B018 (finding it runs the network once, which the first request should not wait for)
    return model


def serve(models: dict[str, Runner], host: str, port: int) -> None:
    """Serve until interrupted. Port 0 is any free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise JetloomError(f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms between head and body
    address, port = listener.getsockname()[:2]
    app, name = application(models), f"[{address}]" if ":" in address else address
    if ip_address(address).is_loopback:  # or a web page could reach it, by pointing its own name at this address
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host, name])
    print(f"Serving {', '.join(models)} at http://{name}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", limit_concurrency=MAX_CONNECTIONS)).run([listener])


def application(models: dict[str, Runner]) -> FastAPI:
    app = FastAPI(openapi_url=None, exception_handlers={HTTPException: _refuse, JetloomError: _refuse})
    app.state.batchers = {name: Batcher(runner) for name, runner in models.items()}
    for prefix in ("/v2/models/{name}", f"/v2/models/{{name}}/versions/{_VERSION}"):
        app.include_router(_of_model, prefix=prefix)
    app.include_router(_of_server, prefix="/v2")
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (400, str(error))
    return JSONResponse({"error": message}, status)


def _batcher(request: Request) -> Batcher:
    batchers: dict[str, Batcher] = request.app.state.batchers
    if (name := request.path_params["name"]) not in batchers:
        raise HTTPException(404, f"There is no model {name[:100]!r}. {suggest(name[:100], batchers)}")
    return batchers[name]


@_of_model.post("/infer")
async def _infer(request: Request) -> Response:
    batcher = _batcher(request)
    asked = protocol.decode(await _body(request), request.headers.get(protocol.HEADER_LENGTH), batcher.runner.signature)
    if not fits(*extent(asked.tensors)):
        raise HTTPException(
            413,
            f"A request has at most {MAX_JETS} jets, padded to at most {MAX_NODES} nodes, and jets x nodes^2 is at "
            f"most {MAX_PAIRS}. Split it.",
        )
    body, headers = protocol.encode(request.path_params["name"], _VERSION, asked, await batcher.infer(asked.tensors))
    return Response(body, headers=headers)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"A request has at most {MAX_BYTES} bytes. Split it.")
    if request.headers.get("Content-Encoding", "identity") != "identity":
        raise HTTPException(415, "Compressed requests are not taken. Send binary tensors instead.")
    if int(request.headers.get("Content-Length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, f"The request's body did not arrive within {BODY_SECONDS} seconds.") from error
    return bytes(body)


@_of_model.get("")
async def _model_metadata(request: Request) -> dict[str, Any]:
    signature = _batcher(request).runner.signature
    described = {
        side: [protocol.metadata(port) for port in ports]
        for side, ports in (("inputs", signature.inputs), ("outputs", signature.outputs))
    }
    return {"name": request.path_params["name"], "versions": [_VERSION], "platform": "jetloom"} | described


@_of_model.get("/ready")
async def _model_ready(request: Request) -> Response:
    _batcher(request)
    return Response()


@_of_model.get("/stats")
async def _model_statistics(request: Request) -> dict[str, Any]:
    batcher = _batcher(request)
    counts = {"inference_count": batcher.jets_served, "execution_count": batcher.batches_run}
    return {"model_stats": [{"name": request.path_params["name"], "version": _VERSION} | counts]}


@_of_server.get("")
async def _server_metadata() -> dict[str, Any]:
    return {"name": "jetloom", "version": version("jetloom"), "extensions": ["binary_tensor_data"]}


@_of_server.get("/health/live")
@_of_server.get("/health/ready")
async def _health() -> Response:
    return Response()


@_of_server.post("/repository/index")
async def _index(request: Request) -> list[dict[str, str]]:
    return [{"name": name, "version": _VERSION, "state": "READY"} for name in request.app.state.batchers]
