"""Word vectors from a small sentence encoder, which let the CRF place words that it has never seen."""

import shutil
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rtslu.errors import ModelError
from rtslu.understand.sentence import Sentence

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = {"encoder.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
_SCALE = 0.35  # Against the CRF's binary features, under one penalty.


class Encoder:
    def __init__(self, files: dict[str, Path]) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._files = files
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(
                files["encoder.onnx"], options, ["CPUExecutionProvider"]
            )
            self._tokenizer = cast(Any, Tokenizer).from_file(str(files["tokenizer.json"]))
        except Exception as error:  # Neither library's errors have a narrower base class.
            raise ValueError(f"the word encoder does not load: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)

    @classmethod
    def download(cls) -> "Encoder":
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
    def load(cls, folder: Path) -> "Encoder":
        return cls({name: folder / name for name in _FILES})

    def save(self, folder: Path) -> None:
        for name, path in self._files.items():
            shutil.copyfile(path, folder / name)

    def vectors(self, sentence: Sentence) -> NDArray[np.float32]:
        """One for each token: the mean over its word pieces."""
        if "vectors" not in sentence.memo:
            encoded = self._tokenizer.encode(list(sentence.words), is_pretokenized=True)
            ids = np.array([encoded.ids])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            pieces = self._session.run(None, inputs)[0][0]
            owners = np.array([-1 if word is None else word for word in encoded.word_ids])
            member = owners == np.arange(len(sentence.words))[:, None]
            means = member @ pieces / np.maximum(member.sum(axis=1, keepdims=True), 1)
            sentence.memo["vectors"] = (_SCALE * means).astype(np.float32)
        found: NDArray[np.float32] = sentence.memo["vectors"]
        return found
