"""OpenAI's published weights to CTranslate2's 8-bit format. Its own converter would need torch."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file


def convert(checkpoint: Path, shape: Path, generation: Path, tokenizer: Path, *, folder: Path) -> None:
    sizes, settings, tokens = (json.loads(path.read_bytes()) for path in (shape, generation, tokenizer))
    spec = WhisperSpec(
        *(
            sizes[f"{side}_{what}"]
            for side in ("encoder", "decoder")
            for what in ("layers", "attention_heads")
        )
    )
    _Weights(load_file(checkpoint)).fill(spec)
    numbers = tokens["model"]["vocab"] | {token["content"]: token["id"] for token in tokens["added_tokens"]}
    vocabulary = sorted(numbers, key=numbers.get)
    timestamps = range(sizes["vocab_size"] - len(vocabulary))
    spec.register_vocabulary([*vocabulary, *(f"<|{step * 0.02:.2f}|>" for step in timestamps)])
    spec.config.suppress_ids = settings["suppress_tokens"]
    spec.config.suppress_ids_begin = settings["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(settings["lang_to_id"].values())
    spec.config.alignment_heads = settings["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        (draft := Path(work) / "model").mkdir()
        spec.save(str(draft))
        shutil.copyfile(tokenizer, draft / "tokenizer.json")
        if not folder.exists():  # Another process may have been quicker.
            draft.rename(folder)


class _Weights:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = {name.removeprefix("model."): tensor for name, tensor in tensors.items()}

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = self._tensors[
            "decoder.embed_tokens.weight"
        ]
        for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            stack.position_encodings.encodings = self._tensors[f"{side}.embed_positions.weight"]
            self._norm(stack.layer_norm, f"{side}.layer_norm")
            for number, layer in enumerate(stack.layer):
                name = f"{side}.layers.{number}"
                self._attention(layer.self_attention, f"{name}.self_attn", ("qkv", ["out"]))
                if side == "decoder":
                    self._attention(layer.attention, f"{name}.encoder_attn", ("q", "kv", ["out"]))
                self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
                self._linear(layer.ffn.linear_0, f"{name}.fc1")
                self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, spec: Any, name: str, fused: tuple[str | list[str], ...]) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(spec.linear, fused, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in parts))

    def _linear(self, spec: Any, *names: str) -> None:
        weights = [self._tensors[f"{name}.weight"] for name in names]
        zeros = np.zeros(len(weights[0]), weights[0].dtype)  # Keys have no bias.
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate([self._tensors.get(f"{name}.bias", zeros) for name in names])

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
