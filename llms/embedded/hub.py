"""Find a model's file on disk, or fetch it from the hub. This runs in the child process."""

import json
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from huggingface_hub import HfApi, hf_hub_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError
from huggingface_hub.utils.tqdm import silent_tqdm

from llms.errors import ModelUnavailable

DEFAULT_MODEL = "unsloth/Qwen3.5-4B-GGUF"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_QUANTISATION = "Q4_K_M"
# The log gets a line for each tenth of a long task, but none sooner or later than these after the last.
SOONEST_LINE_SECONDS, LATEST_LINE_SECONDS = 10, 60
# Any sooner, the speed so far says little of the time that is left.
ESTIMATE_AFTER_SECONDS = 5

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<quantisation>\w[\w-]*))?", re.ASCII)
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_NOT_A_MODEL = re.compile(r"mmproj|imatrix\.gguf|(?:^|/)mtp[-/]", re.IGNORECASE)
_WEIGHTS = re.compile(r"model(?:-\d+-of-\d+)?\.safetensors")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


class Meter:
    """Puts one long task's progress into words, as `activity: 44% ...`, for the state and the log."""

    def __init__(
        self,
        activity: str,
        say: Callable[[str], None],
        show: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._activity, self._say, self._show, self._clock = activity, say, show, clock
        self._started = self._said_at = clock()
        self._said_percent: int | None = None
        self._shown = ""

    def reach(self, done: int, total: int, whole: str = "") -> None:
        """`whole` names what the share is of."""
        now, percent = self._clock(), min(100, 100 * done // total)
        text = f"{self._activity}: {percent}%{whole and f' of {whole}'}"
        if 0 < done < total and now - self._started >= ESTIMATE_AFTER_SECONDS:
            left = (now - self._started) * (total - done) / done
            text += ", under a minute left" if left < 60 else f", about {round(left / 60)} min left"
        if self._is_news(percent, now - self._said_at):
            self._said_percent, self._said_at = percent, now
            self._say(f"{text}.")
        elif text != self._shown:
            self._show(text)
        self._shown = text

    def _is_news(self, percent: int, silence: float) -> bool:
        if self._said_percent is None or self._said_percent < percent == 100:
            return True
        is_new_tenth = percent // 10 > self._said_percent // 10
        return silence >= (SOONEST_LINE_SECONDS if is_new_tenth else LATEST_LINE_SECONDS)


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
                self.say(f"Downloading {model} to {self.models_dir}. This happens once.")
                for path in self._download_weights(named["repo"], chosen, staging):
                    _checked(path)
                staging.rename(downloaded)
                return downloaded / chosen[0]
            self._convert(named["repo"], files, staging).replace(converted)
            shutil.rmtree(staging)
            return converted
        finally:
            lock.release()

    def _convert(self, repo: str, files: list[str], staging: Path) -> Path:
        # Slow, and seldom needed.
        from llms.embedded.conversion import check_convertible, convert
        from llms.embedded.encoder_conversion import ENCODER_TYPE, POOLING_FILE, convert_encoder

        weights = list(filter(_WEIGHTS.fullmatch, files))
        if not (weights and "config.json" in files and "tokenizer.json" in files):
            raise ModelUnavailable("it has neither GGUF files nor safetensors with a tokenizer.json")
        config = json.loads(_download(repo, "config.json", staging).read_bytes())
        is_encoder = config.get("model_type") == ENCODER_TYPE and POOLING_FILE in files
        if not is_encoder:
            check_convertible(config)
        self.say(f"Downloading {repo} to {self.models_dir}. This happens once.")
        for file in (*_TOKENIZER_FILES, POOLING_FILE):
            if file in files:
                _download(repo, file, staging)
        list(self._download_weights(repo, weights, staging))
        self.say(f"Converting {repo} to GGUF.")
        target = staging / "converted"
        meter = Meter(f"Converting {repo}", self.say, self.show)
        (convert_encoder if is_encoder else convert)(staging, target, repo, meter.reach)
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

    def _download_weights(self, repo: str, files: list[str], folder: Path) -> Iterator[Path]:
        for number, file in enumerate(files, 1):
            part = f" (part {number} of {len(files)})" if len(files) > 1 else ""
            yield _download(repo, file, folder, Meter(f"Downloading {repo}{part}", self.say, self.show))


def _download(repo: str, file: str, folder: Path, meter: Meter | None = None) -> Path:
    class Bar(silent_tqdm):
        """Draws nothing, since standard error is the parent's log or its live line."""

        def __init__(self, total: int | None = None, initial: int = 0, **options: Any) -> None:
            self.total, self._written, self._received = total, initial, initial
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            self._written += int(n or 0)
            if meter and self.total:
                # Xet storage writes long after it receives, and may receive less than it writes.
                done = max(self._written, min(self._received, self.total - 1))
                meter.reach(done, self.total, _size(self.total))

        def update_transfer(self, n: int) -> None:
            self._received += n
            self.update(0)

        def set_postfix_str(self, text: str, refresh: bool) -> None:
            pass

        set_transfer_postfix_str = set_postfix_str

    return Path(hf_hub_download(repo, file, local_dir=folder, tqdm_class=cast(Any, Bar)))


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{ceil(count / 1e6)} MB"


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
