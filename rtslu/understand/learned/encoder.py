"""Word vectors from a small sentence encoder, which let the CRF place words that it has never seen."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rtslu.errors import ModelError
from rtslu.understand.sentence import Sentence

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
LANGUAGES = ("en",)
_FILES = {"encoder.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
_LAYERS = (1, 3)
_MAX_PIECES = 500
_SCALE = 0.2  # Against the CRF's binary features, under one penalty.


class Encoder:
    def __init__(self, files: dict[str, Path]) -> None:
        import onnx
        import onnxruntime

        self._files = files
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            model = onnx.load(files["encoder.onnx"])
            # The last layer is tuned for whole sentences. Earlier ones know more about each word.
            self._outputs = [f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0" for layer in _LAYERS]
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in self._outputs)
            self._outputs.append("last_hidden_state")
            self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)
            self._pieces: dict[str, int] = json.loads(files["tokenizer.json"].read_bytes())["model"]["vocab"]
        except Exception as error:  # The runtime's errors have no narrower base class.
            raise ValueError(f"the word encoder does not load: {error}") from None

    @classmethod
    def download(cls) -> Encoder:
        from huggingface_hub import hf_hub_download

        try:
            files = {name: hf_hub_download(REPOSITORY, at, revision=REVISION) for name, at in _FILES.items()}
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(
                f"{REPOSITORY}: cannot be downloaded ({cause}). Check the network, or pass --encoder off."
            ) from None
        return cls({name: Path(path) for name, path in files.items()})

    @classmethod
    def load(cls, folder: Path) -> Encoder:
        return cls({name: folder / name for name in _FILES})

    def save(self, folder: Path) -> None:
        for name, path in self._files.items():
            shutil.copyfile(path, folder / name)

    def vectors(self, sentence: Sentence) -> NDArray[np.float32]:
        """One for each token: the mean over its word pieces."""
        if "vectors" not in sentence.memo:
            split = [(at, piece) for at, word in enumerate(sentence.words) for piece in self._split(word)]
            split = [(-1, self._pieces["[CLS]"]), *split[:_MAX_PIECES], (-1, self._pieces["[SEP]"])]
            owners, ids = np.array(split).T[:, None]
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            pieces = np.hstack([one[0] for one in self._session.run(self._outputs, inputs)])
            member = owners == np.arange(len(sentence.words))[:, None]
            means = member @ pieces / np.maximum(member.sum(axis=1, keepdims=True), 1)
            sentence.memo["vectors"] = (_SCALE * means).astype(np.float32)
        found: NDArray[np.float32] = sentence.memo["vectors"]
        return found

    def _split(self, word: str) -> list[int]:
        """BERT's word pieces: the longest that fits, again and again."""
        ids = []
        for rest in re.findall(r"\w+|\S", word[:40]):
            mark = ""
            while rest:
                size = next((n for n in range(len(rest), 0, -1) if mark + rest[:n] in self._pieces), 0)
                ids.append(self._pieces[mark + rest[:size] if size else "[UNK]"])
                rest, mark = rest[size or len(rest) :], "##"
        return ids
