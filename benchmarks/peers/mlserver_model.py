"""ONNX Runtime inside MLServer."""

import os
from pathlib import Path

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse

from benchmarks.peers import runtimes


class Onnx(MLModel):
    async def load(self):
        self._predict = runtimes.onnx_runtime(Path(os.environ["SUBJECT"]))
        return True

    async def predict(self, payload):
        depth = self._predict(NumpyCodec.decode_input(payload.inputs[0]))
        outputs = [NumpyCodec.encode_output("snow_depth", depth)]
        return InferenceResponse(model_name=self.name, outputs=outputs)
