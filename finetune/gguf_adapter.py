"""Writes a PEFT adapter for a Llama-architecture model as the GGUF that llama.cpp loads."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from safetensors.numpy import load_file

from llms.embedded.conversion import interleave_rotary_rows

WEIGHTS_FILE, CONFIG_FILE = "adapter_model.safetensors", "adapter_config.json"


def write_gguf_adapter(adapter: Path, base_config: dict[str, Any], target: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, base_config["num_hidden_layers"])
    heads = {"q_proj": base_config["num_attention_heads"], "k_proj": base_config["num_key_value_heads"]}
    with closing(gguf.GGUFWriter(target, "llama")) as writer:
        writer.add_type(gguf.GGUFType.ADAPTER)
        writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
        alpha = json.loads((adapter / CONFIG_FILE).read_bytes())["lora_alpha"]
        writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, float(alpha))
        for key, weights in load_file(adapter / WEIGHTS_FILE).items():
            module, factor, _ = key.removeprefix("base_model.model.").rsplit(".", 2)
            # The second factor's rows are the module's rows, which the base's conversion reorders.
            if factor == "lora_B" and (count := heads.get(module.rpartition(".")[2])):
                weights = interleave_rotary_rows(weights, count)
            writer.add_tensor(f"{names.get_name(module)}.weight.{factor.lower()}", weights.astype(np.float16))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
