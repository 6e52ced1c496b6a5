"""The base model and its tokenizer: loading them, wording examples for them, and running a pack."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import get_token
from huggingface_hub.errors import HfHubHTTPError

from finetune.errors import FinetuneError
from finetune.packing import Pack
from graphs.validator.case import APPROVAL, REJECTION, Case
from llms.embedded.server import ADAPTER_DATE


class Network:
    def __init__(self, base: str) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        has_gpu = torch.cuda.is_available()
        self.device = torch.device("cuda" if has_gpu else "cpu")
        # Most CPUs have no bf16 arithmetic, and would be many times slower with it.
        self.dtype = (
            torch.bfloat16
            if has_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
            else torch.float32
        )
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(base)
            self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                base, dtype=self.dtype, attn_implementation="sdpa"
            )
        except (OSError, ValueError) as error:
            raise FinetuneError(explain_load_failure(base, error)) from None
        self.model.to(self.device)
        if not self._tokenizer.chat_template:
            raise FinetuneError(f"{base} has no chat template. Name an instruction-tuned model.")
        verdicts = [self._encode(word) for word in (APPROVAL, REJECTION)]
        if any(len(tokens) != 1 for tokens in verdicts):
            raise FinetuneError(f"{base} doesn't write {APPROVAL} and {REJECTION} as one token each.")
        self.approval, self.rejection = (tokens[0] for tokens in verdicts)

    def prompt_tokens(self, case: Case) -> list[int]:
        return self._encode(self._chat(case))

    def reply_tokens(self, case: Case, reply: str) -> list[int]:
        """The reply, and the token that ends the turn."""
        prompt, whole = self._chat(case), self._chat(case, reply)
        if not whole.startswith(prompt + reply):
            raise FinetuneError("The base model's chat template puts something before a reply.")
        return self._encode(reply) + self._encode(whole.removeprefix(prompt + reply))[:1]

    def logits(self, pack: Pack, places: list[int]) -> torch.Tensor:
        """What follows each of these places of the pack. Scoring the vocabulary elsewhere would be waste."""
        size = len(pack.tokens)
        sees = torch.zeros(size, size, dtype=torch.bool)
        for path in map(torch.tensor, pack.paths):
            sees[path[:, None], path] = True
        mask = torch.zeros(size, size, dtype=self.dtype).masked_fill(
            ~sees.tril(), torch.finfo(self.dtype).min
        )
        output = self.model(
            input_ids=torch.tensor([pack.tokens], device=self.device),
            position_ids=torch.tensor([pack.positions], device=self.device),
            attention_mask=mask[None, None].to(self.device),
            logits_to_keep=torch.tensor(places, device=self.device),
            use_cache=False,
        )
        logits: torch.Tensor = output.logits[0].float()
        return logits

    def _chat(self, case: Case, reply: str | None = None) -> str:
        messages = [asdict(message) for message in case.messages()]
        messages += [{"role": "assistant", "content": reply}] if reply else []
        return str(
            self._tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt=reply is None,
                enable_thinking=False,
                date_string=ADAPTER_DATE,
            )
        )

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))


def base_config(base: str) -> dict[str, Any]:
    try:
        return dict(transformers.AutoConfig.from_pretrained(base).to_dict())
    except (OSError, ValueError) as error:
        raise FinetuneError(explain_load_failure(base, error)) from None


def explain_load_failure(base: str, error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, HfHubHTTPError):
        cause = cause.__cause__ or cause.__context__
    status = cause.response.status_code if isinstance(cause, HfHubHTTPError) else None
    if Path(base).exists() or status not in (401, 403, 404):
        return f"{base} could not be loaded: {next(iter(str(error).splitlines()), type(error).__name__)}"
    token = (
        "make sure that HF_TOKEN is that account's, and may read gated models"
        if get_token()
        else "set HF_TOKEN to a token of that account (none is set)"
    )
    return (
        f"The hub refused {base} (HTTP {status}). If the name is right, the model is "
        f"gated: accept its licence on its page on the Hugging Face hub, wait for the approval, and {token}. "
        "Or name an open model, such as --base HuggingFaceTB/SmolLM2-360M-Instruct."
    )
