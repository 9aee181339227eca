"""Write a Llama-architecture checkpoint as an 8-bit GGUF file."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 type that weights use)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from mullwork.core.types.errors import Refused

_Q8 = gguf.GGMLQuantizationType.Q8_0
_Q8_BLOCK = 32
_SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
"""llama.cpp's names for the ways of splitting text before the merges."""


class Checkpoint:
    """Refuses a checkpoint that it would convert wrongly: it would run, and write nonsense."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config = config = _read(folder / "config.json")
        self._tokenizer = _read(folder / "tokenizer.json")
        splitting = self._tokenizer.get("pre_tokenizer") or {}
        steps = tuple(step.get("type") for step in splitting.get("pretokenizers", [splitting]))
        self._rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
        plain = self._rope.get("rope_type", self._rope.get("type", "default")) == "default"
        unusual = any(map(config.get, ("attention_bias", "mlp_bias", "quantization_config")))
        if config.get("model_type") != "llama" or steps not in _SPLITTERS or unusual or not plain:
            raise Refused(
                "Only plain Llama checkpoints with a byte-level tokenizer, such as SmolLM2, "
                "can be converted. Name a GGUF repository or file of this model instead."
            )
        self._splitter = _SPLITTERS[steps]

    def write(self, shards: list[Path], target: Path) -> None:
        print("Converting the weights to 8 bits.", file=sys.stderr)
        out = gguf.GGUFWriter(target, "llama")
        self._write_shape(out)
        self._write_tokenizer(out)
        for shard in shards:
            self._write_weights(out, shard)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()

    def _write_shape(self, out: gguf.GGUFWriter) -> None:
        config = self._config
        heads = config["num_attention_heads"]
        head_size = config.get("head_dim") or config["hidden_size"] // heads
        out.add_context_length(config["max_position_embeddings"])
        out.add_embedding_length(config["hidden_size"])
        out.add_feed_forward_length(config["intermediate_size"])
        out.add_block_count(config["num_hidden_layers"])
        out.add_head_count(heads)
        out.add_head_count_kv(config.get("num_key_value_heads", heads))
        out.add_key_length(head_size)
        out.add_value_length(head_size)
        out.add_layer_norm_rms_eps(config["rms_norm_eps"])
        out.add_rope_freq_base(config.get("rope_theta") or self._rope.get("rope_theta", 10_000))
        out.add_rope_dimension_count(head_size)
        out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

    def _write_tokenizer(self, out: gguf.GGUFWriter) -> None:
        added = {token["id"]: token["content"] for token in self._tokenizer["added_tokens"]}
        tokens = {index: text for text, index in self._tokenizer["model"]["vocab"].items()} | added
        ids = range(self._config["vocab_size"])
        out.add_tokenizer_model("gpt2")
        out.add_tokenizer_pre(self._splitter)
        out.add_token_list([tokens.get(index, f"[PAD{index}]") for index in ids])
        out.add_token_types(
            [gguf.TokenType.CONTROL if index in added else gguf.TokenType.NORMAL for index in ids]
        )
        special = gguf.SpecialVocab(self._folder, load_merges=True)
        special.add_special_token.setdefault("bos", False)
        special.add_to_gguf(out, quiet=True)

    def _write_weights(self, out: gguf.GGUFWriter, shard: Path) -> None:
        config = self._config
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
        heads = {"q_proj": config["num_attention_heads"]}
        heads["k_proj"] = config.get("num_key_value_heads", heads["q_proj"])
        with safe_open(shard, "numpy") as weights:
            for key in weights.keys():  # noqa: SIM118  (it is not a dict)
                name = names.get_name(key, try_suffixes=(".weight",))
                if name is None:
                    continue
                weight = weights.get_tensor(key).astype(np.float32)
                if (layer := key.split(".")[-2]) in heads:
                    weight = _pair_rotary_rows(weight, heads[layer])
                if weight.ndim == 1 or weight.shape[-1] % _Q8_BLOCK:
                    out.add_tensor(name, weight)
                else:
                    out.add_tensor(name, gguf.quantize(weight, _Q8), raw_dtype=_Q8)


def _pair_rotary_rows(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows; the checkpoint keeps each head's halves apart."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
