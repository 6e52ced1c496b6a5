"""Find a model's file on disk, or fetch it from the hub. This runs in the child process."""

import json
import re
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import HfApi, hf_hub_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError
from huggingface_hub.utils.tqdm import tqdm

from llms.errors import ModelUnavailable

DEFAULT_MODEL = "unsloth/Qwen3.5-4B-GGUF"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_QUANTISATION = "Q4_K_M"
# Outside a terminal every redraw of a progress bar lengthens a log.
LOGGED_BAR_SECONDS = 15

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<quantisation>\w[\w-]*))?", re.ASCII)
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_NOT_A_MODEL = re.compile(r"mmproj|imatrix\.gguf|(?:^|/)mtp[-/]", re.IGNORECASE)
_WEIGHTS = re.compile(r"model(?:-\d+-of-\d+)?\.safetensors")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class Fetcher:
    models_dir: Path
    hub_seconds: float
    say: Callable[[str], None]
    """Tells the operator."""
    show: Callable[[str], None]
    """Updates the state only."""

    def choose(self, model: str | None) -> tuple[str, Path]:
        """The name and file of the model to serve. Only the default is ever replaced by another."""
        if model is not None:
            return self.fetch(model)
        try:
            return self.fetch(DEFAULT_MODEL)
        except ModelUnavailable as error:
            self.say(
                f"The default model is not available ({error}). Using {FALLBACK_MODEL} instead, "
                "which is much weaker and will get more answers wrong."
            )
        return self.fetch(FALLBACK_MODEL)

    def fetch(self, model: str) -> tuple[str, Path]:
        try:
            if model.lower().endswith(".gguf"):
                path = _checked(Path(model).expanduser())
                return path.stem, path
            return model, _checked(self._from_hub(model))
        except Exception as error:  # The hub's client and the converter's libraries share no narrower base.
            raise ModelUnavailable(f"{model}: {_cause(error)}") from error

    def _from_hub(self, model: str) -> Path:
        named = _HUB_NAME.fullmatch(model)
        if not named:
            raise ModelUnavailable(
                "this is neither a hub repository (owner/name or owner/name:QUANT) nor a .gguf file; "
                "a model on a server needs TABLEWRIGHT_LLM_BASE_URL as well"
            )
        stem = re.sub("[/:]", "--", model)
        converted, downloaded = self.models_dir / f"{stem}.gguf", self.models_dir / stem
        if found := _on_disk(converted, downloaded):
            return found

        self.show(f"looking for {model} on the hub")
        files = self._list_files(named["repo"])
        self.models_dir.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.models_dir / f"{stem}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.say(f"Waiting for another process that is fetching {model}.")
            lock.acquire()
        try:
            if found := _on_disk(converted, downloaded):
                return found
            # Finished files stay here after an interruption, and are not fetched twice.
            staging = self.models_dir / f"{stem}.partial"
            for leftover in staging.rglob("*.incomplete"):
                leftover.unlink()
            if chosen := choose_gguf_files(files, named["quantisation"]):
                self.say(f"Downloading {model} to {self.models_dir}.")
                for file in chosen:
                    _checked(self._download(named["repo"], file, staging))
                staging.rename(downloaded)
                return downloaded / chosen[0]
            self._convert(named["repo"], files, staging).replace(converted)
            shutil.rmtree(staging)
            return converted
        finally:
            lock.release()

    def _convert(self, repo: str, files: list[str], staging: Path) -> Path:
        from llms.embedded.conversion import check_convertible, convert  # Slow, and seldom needed.

        weights = list(filter(_WEIGHTS.fullmatch, files))
        if not (weights and "config.json" in files and "tokenizer.json" in files):
            raise ModelUnavailable("it has neither GGUF files nor safetensors with a tokenizer.json")
        check_convertible(json.loads(self._download(repo, "config.json", staging).read_bytes()))
        self.say(f"Downloading {repo} to {self.models_dir}.")
        for file in (*_TOKENIZER_FILES, *weights):
            if file in files:
                self._download(repo, file, staging)
        self.say(f"Converting {repo} to GGUF. This happens once.")
        target = staging / "converted"
        convert(
            staging, target, repo, lambda done, total: self.show(f"converting {repo}: {done / total:.0%}")
        )
        return target

    def _list_files(self, repo: str) -> list[str]:
        # The client's own timeout covers neither name lookup nor a reply that trickles in.
        listing: Future[list[str]] = Future()

        def ask() -> None:
            try:
                listing.set_result([file.rfilename for file in HfApi().model_info(repo).siblings or []])
            except Exception as error:
                listing.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return listing.result(self.hub_seconds)
        except TimeoutError:
            raise ModelUnavailable(f"the hub did not answer within {self.hub_seconds:g} seconds") from None

    def _download(self, repo: str, file: str, folder: Path) -> Path:
        show = self.show

        class Bar(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                seconds = 0.5 if sys.stderr.isatty() else LOGGED_BAR_SECONDS
                # The delay keeps small files from drawing a bar at all.
                options |= {"disable": False, "mininterval": seconds, "delay": 0 if is_large else 1}
                super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]

            def display(self, *arguments: Any, **options: Any) -> Any:
                if self.total:
                    show(f"downloading {repo}: {self.n / self.total:.0%} of {file}")
                return super().display(*arguments, **options)

        is_large = file.endswith((".gguf", ".safetensors"))
        return Path(hf_hub_download(repo, file, local_dir=folder, tqdm_class=Bar))


def choose_gguf_files(files: list[str], quantisation: str | None) -> list[str]:
    """The parts of one GGUF model, in order; none if the repository is to be converted instead."""
    models: dict[str, list[str]] = {}
    for file in sorted(files):
        if file.endswith(".gguf") and not _NOT_A_MODEL.search(file):
            models.setdefault(_SHARD.sub("", file), []).append(file)
    wanted = quantisation or DEFAULT_QUANTISATION
    pattern = re.compile(rf"(?:^|[-._/]){re.escape(wanted)}[-./]", re.IGNORECASE)
    if matching := list(filter(pattern.search, models)):
        return models[min(matching, key=len)]
    if quantisation is None and len(models) == 1:
        return next(iter(models.values()))
    if quantisation is None and (not models or any(map(_WEIGHTS.fullmatch, files))):
        return []
    offered = ", ".join(models) or "no GGUF files"
    raise ModelUnavailable(f"it has no {wanted} file; name one as owner/name:QUANT (it has {offered})")


def _on_disk(converted: Path, downloaded: Path) -> Path | None:
    return converted if converted.exists() else min(downloaded.rglob("*.gguf"), default=None)


def _checked(path: Path) -> Path:
    if not path.is_file():
        raise ModelUnavailable(f"there is no file at {path}")
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelUnavailable(f"{path} is not a GGUF file")
    return path


def _cause(error: Exception) -> str:
    if isinstance(error, ModelUnavailable):
        return str(error)
    if isinstance(error, GatedRepoError):
        return "it is gated: accept its terms on the hub and set HF_TOKEN"
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        meaning = "has no such model, or refuses access to it" if status in (401, 403, 404) else "failed"
        return f"the hub {meaning}, HTTP {status}"
    first_line = next(iter(str(error).splitlines()), "")
    return f"it could not be fetched: {type(error).__name__}: {first_line}"
