import gguf
import numpy as np
import pytest
from safetensors import safe_open

from llms.embedded import conversion
from llms.embedded.hub import Fetcher, choose_gguf_files
from llms.embedded.model import default_models_dir
from llms.embedded.server import ServerSettings, allotted_cores, server_parameters
from llms.errors import ModelUnavailable
from tests.llms.stand_in_hub import CONFIG, tiny_checkpoint

SHARDS = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
FILES = [
    "README.md",
    "mmproj-Q4_K_M.gguf",
    "m-IQ4_K_M.gguf",
    "m-UD-Q4_K_XL.gguf",
    "model-Q4_K_M.gguf",
    *SHARDS,
]


@pytest.mark.parametrize(
    ("files", "quantisation", "chosen"),
    [
        (FILES, None, ["model-Q4_K_M.gguf"]),
        (FILES, "q8_0", SHARDS),
        (FILES, "UD-Q4_K_XL", ["m-UD-Q4_K_XL.gguf"]),
        (["only.gguf"], None, ["only.gguf"]),
        (["model.safetensors"], None, []),
    ],
)
def test_files_are_found_by_pattern(files, quantisation, chosen):
    assert choose_gguf_files(files, quantisation) == chosen


def test_a_missing_quantisation_is_not_replaced():
    with pytest.raises(ModelUnavailable, match=r"no Q4_K file.*model-Q4_K_M"):
        choose_gguf_files(FILES, "Q4_K")


@pytest.mark.parametrize(
    ("model", "cause"),
    [("gpt-4o", "BASE_URL"), ("../a/b", "neither"), ("missing.gguf", "no file"), ("text.gguf", "not a GGUF")],
)
def test_a_bad_name_is_explained(tmp_path, monkeypatch, model, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.gguf").write_text("<html>")
    with pytest.raises(ModelUnavailable, match=cause):
        Fetcher(tmp_path, 1, print, print).choose(model)


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": "qwen3"},
        {"rope_scaling": {"rope_type": "yarn"}},
        {"quantization_config": {"bits": 4}},
    ],
)
def test_what_would_convert_wrongly_is_refused(change):
    with pytest.raises(ModelUnavailable, match="GGUF repository"):
        conversion.check_convertible(CONFIG | change)


def test_conversion_keeps_the_weights_and_spares_the_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "FOUR_BIT_FROM_PARAMETERS", 0)
    for name, content in tiny_checkpoint().items():
        (tmp_path / name).write_bytes(content)
    conversion.convert(tmp_path, tmp_path / "out", "tiny", lambda done, total: None)

    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(tmp_path / "out").tensors}
    query = tensors["blk.0.attn_q.weight"]
    assert (tensors["token_embd.weight"].tensor_type.name, query.tensor_type.name) == ("Q8_0", "Q4_0")
    with safe_open(tmp_path / "model.safetensors", "np") as source:
        original = source.get_tensor("model.layers.0.self_attn.q_proj.weight").astype(np.float32)
    restored = gguf.quants.dequantize(query.data, query.tensor_type)
    assert np.abs(restored[[0, 1, 2, 32, 33]] - original[[0, 16, 1, 32, 48]]).max() < 0.5


def test_threads_follow_a_containers_quota(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(64), raising=False)
    quota = tmp_path / "cpu.max"
    for text, cores in (("250000 100000", 2), ("50000 100000", 1), ("max 100000", None)):
        quota.write_text(text)
        assert allotted_cores(quota) == cores


def test_models_live_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert default_models_dir() == tmp_path / "tablewright" / "models"


@pytest.mark.parametrize(("architecture", "guesses"), [("llama", True), ("qwen35", False)])
def test_a_hybrid_model_gets_no_guessing(tmp_path, architecture, guesses):
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", architecture)
    if not guesses:
        writer.add_ssm_state_size(128)
    writer.add_token_list(["a", ".ssm."])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    parameters = server_parameters(ServerSettings(str(tmp_path / "model.gguf"), "model", "key"))
    assert any("NGRAM" in kind.name for kind in parameters.speculative.types) == guesses
