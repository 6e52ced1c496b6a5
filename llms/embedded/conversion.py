"""Turn Llama-architecture safetensors into a GGUF file, one tensor at a time and without torch."""

import json
import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 type that most checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from llms.errors import ModelUnavailable

# Smaller models lose too much at 4 bits, and are quick enough at 8.
FOUR_BIT_FROM_PARAMETERS = 1_000_000_000
# These score every token of the vocabulary, so their rounding errors reach the reply undamped.
VOCABULARY_TENSORS = ("token_embd.weight", "output.weight")
QUANTISATION_BLOCK = 32
ROWS_AT_A_TIME = 128


def check_convertible(config: dict[str, Any]) -> None:
    """Refuse what would convert without an error and then write nonsense."""
    if config.get("model_type") != "llama":
        raise ModelUnavailable(
            f"its architecture is {config.get('model_type')!r}, and only 'llama' can be converted: "
            "name a GGUF repository of it instead"
        )
    if _rotary(config)["rope_type"] not in ("default", "llama3"):
        raise ModelUnavailable("its scaled rotary positions can't be converted: name a GGUF repository of it")
    if config.get("quantization_config"):
        raise ModelUnavailable("its weights are quantised already: name a GGUF repository of it instead")


def convert(
    source: Path, target: Path, name: str, advance: Callable[[int, int], None], *, eight_bit: bool = False
) -> None:
    """Write the checkpoint in the folder `source` to `target`, calling `advance(done, total)` per tensor."""
    config = _read_json(source / "config.json")
    check_convertible(config)
    heads = config["num_attention_heads"]
    key_heads = config.get("num_key_value_heads") or heads
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

    with ExitStack() as stack:
        writer = stack.enter_context(closing(gguf.GGUFWriter(target, "llama")))
        shards = [stack.enter_context(safe_open(path, "np")) for path in sorted(source.glob("*.safetensors"))]
        tensors = [
            (shard, key, tuple(shard.get_slice(key).get_shape()))
            for shard in shards
            for key in shard.keys()  # noqa: SIM118  (a shard is no mapping)
            if not key.endswith("inv_freq")
        ]
        parameters = sum(math.prod(shape) for _, _, shape in tensors)
        four_bit = parameters >= FOUR_BIT_FROM_PARAMETERS and not eight_bit
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if four_bit else gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _describe_network(writer, config, key_heads)
        _describe_tokenizer(writer, source, config["vocab_size"])

        plan = []
        for shard, key, shape in tensors:
            new_name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            if new_name is None:
                raise ModelUnavailable(f"its tensor {key} has no place in the Llama architecture")
            storage = _storage_type(new_name, shape, four_bit)
            byte_shape = gguf.quant_shape_to_byte_shape(shape, storage)
            writer.add_tensor_info(new_name, byte_shape, np.dtype(np.uint8), math.prod(byte_shape), storage)
            plan.append((shard, key, storage))
        divisors = _rotary_divisors(config)
        if divisors is not None:
            writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        for done, (shard, key, storage) in enumerate(plan, start=1):
            weights = shard.get_tensor(key)
            if ".q_proj." in key or ".k_proj." in key:
                weights = interleave_rotary_rows(weights, heads if ".q_proj." in key else key_heads)
            writer.write_tensor_data(_quantise(weights, storage))
            advance(done, len(plan))
        if divisors is not None:
            writer.write_tensor_data(divisors)


def interleave_rotary_rows(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Checkpoints rotate a head's two halves against each other; llama.cpp rotates neighbouring rows."""
    return weights.reshape(heads, 2, -1, *weights.shape[1:]).swapaxes(1, 2).reshape(weights.shape)


def _rotary(config: dict[str, Any]) -> dict[str, Any]:
    """Transformers 4 and 5 name these differently."""
    given = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_type": given.get("type", "default"), "rope_theta": config.get("rope_theta", 1e4), **given}


def _rotary_divisors(config: dict[str, Any]) -> NDArray[np.float32] | None:
    """Llama 3.1 and later slow the rotations that turn seldom within the context of their first training."""
    rope, size = _rotary(config), _head_size(config)
    if rope["rope_type"] != "llama3":
        return None
    frequencies = rope["rope_theta"] ** -(np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] * frequencies / (2 * math.pi)
    speeds = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1])
    return np.asarray(1 / speeds, np.float32)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _storage_type(name: str, shape: tuple[int, ...], four_bit: bool) -> Any:
    types = gguf.GGMLQuantizationType
    if len(shape) == 1 or shape[-1] % QUANTISATION_BLOCK:
        return types.F32
    return types.Q4_0 if four_bit and name not in VOCABULARY_TENSORS else types.Q8_0


def _quantise(weights: NDArray[Any], storage: Any) -> NDArray[np.uint8]:
    pieces = [
        gguf.quants.quantize(weights[start : start + ROWS_AT_A_TIME].astype(np.float32), storage)
        for start in range(0, len(weights), ROWS_AT_A_TIME)
    ]
    return np.concatenate(pieces).view(np.uint8)


def _describe_network(writer: Any, config: dict[str, Any], key_heads: int) -> None:
    head_size = _head_size(config)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(key_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(_rotary(config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: Any, source: Path, vocabulary_size: int) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer_name(tokenizer))

    tokens = [f"[PAD{index}]" for index in range(vocabulary_size)]
    kinds = [gguf.TokenType.UNUSED] * vocabulary_size
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)

    special = gguf.SpecialVocab(source, load_merges=True, n_vocab=vocabulary_size)
    if not special.chat_template:
        raise ModelUnavailable("it has no chat template: name an instruction-tuned model")
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def pre_tokenizer_name(tokenizer: dict[str, Any]) -> str:
    """llama.cpp knows ways of splitting text by name only, and a wrong one degrades a model silently."""
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    kinds = [step.get("type") for step in steps]
    if kinds == ["Digits", "ByteLevel"] and steps[0].get("individual_digits"):
        return "smollm"
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    if kinds == ["Split", "ByteLevel"] and tokenizer["model"].get("ignore_merges"):
        pattern = steps[0]["pattern"].get("Regex", "")
        if pattern.startswith("(?i:'s|") and r"|\p{N}{1,3}|" in pattern:
            return "llama-bpe"
    raise ModelUnavailable("its tokenizer can't be converted: name a GGUF repository of it instead")


def _read_json(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    return content
