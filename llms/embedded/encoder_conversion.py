"""Turn an XLM-RoBERTa sentence encoder into a GGUF file. llama.cpp's own converter would need torch."""

import base64
import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 type that most checkpoints use)
import numpy as np
from safetensors import safe_open

ENCODER_TYPE = "xlm-roberta"
POOLING_FILE = "1_Pooling/config.json"
_POSITIONS = "embeddings.position_embeddings.weight"
# llama.cpp adds these to the words' vectors as they are.
_UNQUANTISED = (_POSITIONS, "embeddings.token_type_embeddings.weight")


def convert_encoder(source: Path, target: Path, name: str, advance: Callable[[int, int], None]) -> None:
    """Write the checkpoint in the folder `source` to `target`, calling `advance(done, total)` per tensor."""
    config, pooling, tokenizer = (
        json.loads((source / file).read_bytes()) for file in ("config.json", POOLING_FILE, "tokenizer.json")
    )
    # RoBERTa counts positions from just after its padding token, and llama.cpp from 0.
    first_position = config["pad_token_id"] + 1
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    with (
        closing(gguf.GGUFWriter(target, "bert")) as writer,
        safe_open(source / "model.safetensors", "np") as file,
    ):
        writer.add_name(name)
        writer.add_context_length(config["max_position_embeddings"] - first_position)
        writer.add_embedding_length(config["hidden_size"])
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_layer_norm_eps(config["layer_norm_eps"])
        writer.add_causal_attention(False)
        by_first_token = pooling["pooling_mode_cls_token"]
        writer.add_pooling_type(gguf.PoolingType.CLS if by_first_token else gguf.PoolingType.MEAN)
        _describe_tokenizer(writer, tokenizer, config)
        keys = [key for key in file.keys() if not key.startswith("pooler.") and "position_ids" not in key]  # noqa: SIM118
        for done, key in enumerate(keys, start=1):
            weights = file.get_tensor(key)[first_position if key == _POSITIONS else 0 :].astype(np.float32)
            is_exact = weights.ndim == 1 or key in _UNQUANTISED
            storage = gguf.GGMLQuantizationType.F32 if is_exact else gguf.GGMLQuantizationType.Q8_0
            new_name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            writer.add_tensor(new_name, gguf.quants.quantize(weights, storage), raw_dtype=storage)
            advance(done, len(keys))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def _describe_tokenizer(writer: Any, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    pieces, unknown = tokenizer["model"]["vocab"], tokenizer["model"]["unk_id"]
    kinds = [gguf.TokenType.NORMAL] * len(pieces)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.UNKNOWN if added["id"] == unknown else gguf.TokenType.CONTROL
    normalizer = tokenizer["normalizer"]
    writer.add_tokenizer_model("t5")
    writer.add_token_list([text for text, _ in pieces])
    writer.add_token_scores([score for _, score in pieces])
    writer.add_token_types(kinds)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_precompiled_charsmap(
        base64.b64decode(normalizer.get("normalizers", [normalizer])[0]["precompiled_charsmap"])
    )
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_unk_token_id(unknown)
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
