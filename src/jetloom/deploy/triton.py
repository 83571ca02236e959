"""An entry of a model repository for NVIDIA's Triton Inference Server."""

from pathlib import Path

from jetloom.deploy.signature import Port, Signature
from jetloom.files import write_text

MAX_BATCH = 1024


def onnx_path(repository: Path, name: str) -> Path:
    return repository / name / "1" / "model.onnx"


def write_config(repository: Path, name: str, signature: Signature) -> None:
    """Triton takes the model's name from its folder, and the first axis of every tensor for the batch."""
    lines = ['backend: "onnxruntime"', f"max_batch_size: {MAX_BATCH}", "dynamic_batching {}"]
    lines += [_tensor("input", port) for port in signature.inputs]
    lines += [_tensor("output", port) for port in signature.outputs]
    write_text(repository / name / "config.pbtxt", "\n".join(lines) + "\n")


def _tensor(side: str, port: Port) -> str:
    return f'{side} {{ name: "{port.name}" data_type: TYPE_{port.datatype} dims: {port.sizes[1:]} }}'
