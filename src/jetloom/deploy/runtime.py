"""An exported model in onnxruntime. It needs no torch."""

import json
from pathlib import Path

import onnxruntime

from jetloom.deploy.signature import Signature, Tensors
from jetloom.errors import JetloomError
from jetloom.files import check_stamp

METADATA_KEY = "jetloom"


def reference_path(onnx: Path) -> Path:
    return onnx.with_suffix(".reference.npz")


class Exported:
    """With 0 `threads`, onnxruntime takes one for each core."""

    def __init__(self, path: Path, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4  # faults are raised, so not logged too
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads leave their cores
        content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base
            raise JetloomError(f"onnxruntime cannot load {path}: {error}. Export the model again.") from error
        self.about = json.loads(self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}"))
        check_stamp(self.about, "onnx", path)
        self.signature = Signature.stored(self.about)

    def run(self, tensors: Tensors) -> Tensors:
        names = [port.name for port in self.signature.outputs]
        return dict(zip(names, self._session.run(names, tensors), strict=True))
