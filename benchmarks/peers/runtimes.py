"""A subject's model under each peer runtime: an array of rows in, depths out."""

from pathlib import Path

import numpy as np


def scikit_learn(subject: Path, jobs: int = 1):
    import joblib

    pipeline = joblib.load(subject / "pipeline.joblib")
    pipeline.set_params(**{key: jobs for key in pipeline.get_params() if key.endswith("n_jobs")})
    return pipeline.predict


def onnx_runtime(subject: Path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(subject / "model.onnx", options)
    return lambda rows: session.run(None, {"rows": np.asarray(rows, np.float32)})[0].ravel()


def onnx_runtime_in_blocks(subject: Path):
    """A network's activations then stay in the cache, which one large call does not arrange."""
    predict = onnx_runtime(subject)
    return lambda rows: np.concatenate(
        [predict(rows[at : at + 512]) for at in range(0, len(rows), 512)]
    )
