"""A user's own CTC model."""

import json

import numpy as np
import onnx
import pytest

from rtslu.errors import ModelError
from rtslu.recognize.neural.models import open_model

TOKENS = ["<blk>", "_CAN", "_I", "_GET", "_A", "_LARGE", "_LAT", "TE", "_SMALL"]


@pytest.mark.parametrize(("features", "shape"), [("log-mel", [1, 80, "time"]), ("waveform", [1, "time"])])
def test_a_folder_with_a_description_is_the_neural_model(run_rtslu, tmp_path, wav, features, shape):
    """The model hears one sentence whatever is said, which no other model would."""
    logits = 30 * np.eye(len(TOKENS), dtype=np.float32)[None, [0, 1, 2, 0, 3, 4, 5, 5, 0, 6, 7, 0]]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Constant", [], ["logits"], value=onnx.numpy_helper.from_array(logits))],
        "fixed",
        [onnx.helper.make_tensor_value_info("heard", onnx.TensorProto.FLOAT, shape)],
        [onnx.helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, None)],
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "tokens.txt").write_text("".join(f"{token} {at}\r\n" for at, token in enumerate(TOKENS)))
    description = {"languages": ["en"], "features": features, "frame_ms": 80, "blank": "<blk>", "space": "_"}
    (tmp_path / "ctc.json").write_text(json.dumps(description))
    options = "--model-dir", tmp_path, "--engine", "neural"
    done = run_rtslu("understand", "coffee", wav("can I get a small mocha"), *options)
    assert json.loads(done.stdout)["frames"][0]["slots"] == {"size": "large", "drink": "latte"}
    for wrong in ("mfcc", "waveform" if features == "log-mel" else "log-mel"):
        (tmp_path / "ctc.json").write_text(json.dumps({**description, "features": wrong}))
        with pytest.raises(ModelError, match="`features`"):
            open_model(tmp_path)
