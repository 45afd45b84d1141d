"""Usage: python -m scripts.export_ctc MODEL FOLDER LANGUAGE

Exports a wav2vec2-style CTC model of the hub for `--model-dir`. It needs torch and transformers.
"""

import json
import sys
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModelForCTC, AutoProcessor


def export(name: str, folder: Path, language: str) -> None:
    model, processor = AutoModelForCTC.from_pretrained(name).eval(), AutoProcessor.from_pretrained(name)
    folder.mkdir(parents=True, exist_ok=True)
    floats, axes = folder / "float.onnx", {"audio": {1: "samples"}, "logits": {1: "frames"}}
    names = {"input_names": ["audio"], "output_names": ["logits"]}
    torch.onnx.export(model, (torch.zeros(1, 16_000),), floats, dynamic_axes=axes, dynamo=False, **names)
    quantize_dynamic(floats, folder / "model.onnx", ["MatMul"], per_channel=True, reduce_range=True)
    floats.unlink()
    tokens = processor.tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
    (folder / "tokens.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    description = {
        "version": 1,
        "languages": [language],
        "features": "normalized-waveform" if processor.feature_extractor.do_normalize else "waveform",
        "frame_ms": model.config.inputs_to_logits_ratio / 16,
        "blank": processor.tokenizer.pad_token,
        "space": processor.tokenizer.word_delimiter_token,
    }
    (folder / "ctc.json").write_text(json.dumps(description, indent=1) + "\n")


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
