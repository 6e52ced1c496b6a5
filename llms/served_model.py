"""One model on one server: calls within a budget, and recovery from what can be recovered."""

import asyncio
import logging
from dataclasses import dataclass, field, replace

from llms.budget import Budget
from llms.completions import Completion, read_completion
from llms.connection import Connection, Refused
from llms.dialect import Dialect
from llms.discovery import Facts, discover, try_out
from llms.endpoint import Endpoint
from llms.errors import BudgetSpent, ContextOverflow, ModelError
from llms.profiles import PROFILES
from llms.records import Message, ModelInfo, Reply, Request, Usage
from llms.shared_task import SharedTask
from llms.timing import SLOW_BELOW_TOKENS_READ
from llms.tokens import estimate_prompt_tokens

SMALL_BELOW_PARAMETERS = 3e9
THINKING_TOKENS = 8192
LONG_THINKING_TOKENS = 32_768
# Asked for even where the estimate, which errs high, says that the prompt fills the context.
LEAST_REPLY_TOKENS = 256
# Enough for a server to refuse every parameter in turn.
MAX_TRIES = 12

_logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    replies: list[Reply] = field(default_factory=list)
    calls: list[Usage] = field(default_factory=list)
    shortened: bool = False
    """The budget cut a reply, or left some out."""


@dataclass
class _Try:
    """What changes from one try of a call to the next."""

    switch: bool | None
    thinking_tokens: int
    left_out: set[str] = field(default_factory=set)
    uncapped: bool = False


class ServedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._connection = Connection(endpoint)
        self._slots = asyncio.Semaphore(endpoint.max_parallel)
        self._discovery = SharedTask(self._discover)
        self._trial = SharedTask(self._try_out)
        self._dialect = Dialect(PROFILES[self._connection.kind])
        self._thinks: bool | None = None  # As seen in its replies.
        self._answered = False

    async def info(self) -> ModelInfo:
        facts = await self._known_facts()
        return ModelInfo(
            name=facts.name,
            context_tokens=self._context_tokens(facts) or self._dialect.profile.assumed_context_tokens,
            supports_grammar=bool(self._dialect.profile.grammar_path) and not self._may_think(facts),
            small=self._small(facts),
            parameters=facts.parameters,
            speed=facts.speed,
            slow=self._slow(facts),
        )

    async def name(self) -> str:
        return (await self._discovery.result()).name

    async def check(self) -> None:
        """Raise ModelUnavailable unless the server would take a call now."""
        facts = await self._discovery.result()
        self._trial.start()
        status, body = await self._connection.probe(f"{self._connection.url}/models")
        if status == 503 or (facts.listed and status != 200):
            raise self._connection.status_error(status, body, facts.name)
        if not facts.listed and not self._answered:
            # Only a reply shows that the key and the name are right. A refusal shows it as well.
            parameters = {self._dialect.profile.cap_field: 16}
            try:
                await self._connection.chat(facts.name, [Message("user", "Say OK.")], parameters)
            except Refused as refusal:
                if not self._dialect.give_way(refusal.reason, parameters, set()):
                    raise
            self._answered = True

    async def complete(self, request: Request, budget: Budget) -> Outcome:
        outcome = Outcome()
        try:
            async with budget.deadline():
                await self._known_facts()
                await self._collect(request, budget, outcome)
        except BudgetSpent:
            if not outcome.replies:
                raise
            outcome.shortened = True
        return outcome

    async def close(self) -> None:
        await self._trial.cancel()
        await self._discovery.cancel()
        await self._connection.close()

    async def _collect(self, request: Request, budget: Budget, outcome: Outcome) -> None:
        # The first call goes alone: it shows whether the server heeds n, and fills its prefix cache.
        outcome.replies += (await self._call(request, budget, outcome))[: request.n]

        async def make_up(index: int) -> None:
            seed = None if request.seed is None else request.seed + index
            try:
                replies = await self._call(replace(request, n=1, seed=seed), budget, outcome)
            except BudgetSpent:
                outcome.shortened = True
            else:
                outcome.replies.append(replies[0])

        try:
            async with asyncio.TaskGroup() as group:
                for index in range(len(outcome.replies), request.n):
                    group.create_task(make_up(index))
        except* ModelError as errors:
            raise errors.exceptions[0] from None

    async def _call(self, request: Request, budget: Budget, outcome: Outcome) -> list[Reply]:
        facts = await self._known_facts()
        prompt_tokens = await asyncio.to_thread(estimate_prompt_tokens, request.messages)
        attempt = _Try(self._switch(facts), THINKING_TOKENS if self._may_think(facts) else 0)
        for tries_left in reversed(range(MAX_TRIES)):
            asked = replace(request, n=self._dialect.choices(request.n, attempt.left_out))
            wanted, limited = self._output_room(facts, asked, prompt_tokens, attempt)
            async with self._slots, budget.reserve(prompt_tokens, wanted, asked.n) as granted:
                cap = granted if limited or granted < wanted else None
                parameters = self._dialect.parameters(
                    asked, cap, attempt.thinking_tokens > 0, attempt.switch, attempt.left_out
                )
                try:
                    body = await self._connection.chat(facts.name, request.messages, parameters)
                except Refused as refusal:
                    if tries_left and self._dialect.give_way(refusal.reason, parameters, attempt.left_out):
                        _logger.warning("Rewording a request, because %s", refusal)
                        continue
                    raise
                except ContextOverflow as overflow:
                    # Some servers count the cap against the context, though the reply may need far less.
                    if tries_left and cap == wanted and not attempt.uncapped and _blames_cap(overflow, cap):
                        attempt.uncapped = True
                        continue
                    raise
                completion = await asyncio.to_thread(
                    read_completion, body, facts.name, prompt_tokens, request.stop
                )
                budget.count(completion.usage)
            outcome.calls.append(completion.usage)
            if facts.thinks is False:  # Then a think tag is only something that the model has read.
                completion = replace(completion, thought=False)
            self._learn(facts, completion)

            fed = [reply for reply in completion.replies if not _starved(reply, completion, parameters)]
            if granted < wanted and any(reply.cut_off for reply in completion.replies):
                outcome.shortened = True
                if not fed:
                    raise BudgetSpent(f"thinking used up the limit of {budget.max_tokens} tokens")
            if fed or not self._feed(facts, asked, prompt_tokens, attempt):
                break
        return fed or completion.replies

    def _output_room(
        self, facts: Facts, request: Request, prompt_tokens: int, attempt: _Try
    ) -> tuple[int, bool]:
        """How many tokens a choice may write, and whether the server has to be told."""
        profile = self._dialect.profile
        context_tokens = self._context_tokens(facts)
        free = (context_tokens or profile.assumed_context_tokens) - prompt_tokens
        if profile.cuts_prompts_silently and free < min(
            request.max_tokens or LEAST_REPLY_TOKENS, LEAST_REPLY_TOKENS
        ):
            raise ContextOverflow(
                f"the prompt of about {prompt_tokens} tokens is too long for {facts.name}, "
                f"whose context holds {free + prompt_tokens}"
            )
        free = max(free, LEAST_REPLY_TOKENS)
        if request.max_tokens is None or attempt.uncapped:
            # Ollama makes room by forgetting the prompt, so a rambling model would never stop.
            wanted, limited = free, profile.cuts_prompts_silently
        else:
            wanted, limited = request.max_tokens + attempt.thinking_tokens, True
            if context_tokens:
                wanted = min(wanted, max(free, request.max_tokens))
        return min(wanted, self._dialect.output_limit or wanted), limited

    def _feed(self, facts: Facts, request: Request, prompt_tokens: int, attempt: _Try) -> bool:
        """Change the next try so that the model gets past its thinking. False if nothing would help."""
        if not attempt.thinking_tokens:
            attempt.thinking_tokens = THINKING_TOKENS
            return True
        before, _ = self._output_room(facts, request, prompt_tokens, attempt)
        attempt.thinking_tokens = LONG_THINKING_TOKENS
        after, _ = self._output_room(facts, request, prompt_tokens, attempt)
        if after > before:
            return True
        was_on, attempt.switch = attempt.switch is not False, False
        return was_on

    def _learn(self, facts: Facts, completion: Completion) -> None:
        if facts.provisional and not self._answered:
            self._discovery.forget()
            self._trial.forget()
        self._answered = True
        if completion.thought:
            self._thinks = True
        elif self._dialect.profile.shows_thinking and (self._thinks is None or self._switch(facts) is False):
            # A reply that was cut off may be thinking whose closing tag never came.
            self._thinks = None if any(reply.cut_off for reply in completion.replies) else False

    async def _known_facts(self) -> Facts:
        return await self._trial.result()

    async def _discover(self) -> Facts:
        facts = await discover(self._connection, self.endpoint.model)
        if self._dialect.profile is not PROFILES[facts.kind]:
            self._dialect = Dialect(PROFILES[facts.kind])
        return facts

    async def _try_out(self) -> Facts:
        facts = await self._discovery.result()
        # A small model gets short prompts and no thinking at any speed.
        timed = self.endpoint.slow is None and not self._small(facts)
        return await try_out(self._connection, facts, timed)

    def _context_tokens(self, facts: Facts) -> int | None:
        by_server = self._connection.revealed_context_tokens or facts.context_tokens
        return min(filter(None, (self.endpoint.context_tokens, by_server)), default=None)

    def _small(self, facts: Facts) -> bool:
        if self.endpoint.small is not None:
            return self.endpoint.small
        return facts.parameters is not None and facts.parameters < SMALL_BELOW_PARAMETERS

    def _slow(self, facts: Facts) -> bool:
        if self.endpoint.slow is not None:
            return self.endpoint.slow
        return facts.speed is not None and facts.speed.reading < SLOW_BELOW_TOKENS_READ

    def _switch(self, facts: Facts) -> bool | None:
        """A small model does better with a grammar, which rules thinking out. A slow one has no time."""
        sparing = self._small(facts) or self._slow(facts)
        if self.endpoint.thinking is None and sparing and self._dialect.profile.shows_thinking:
            return False
        return self.endpoint.thinking

    def _may_think(self, facts: Facts) -> bool:
        for evidence in (self._thinks or None, self._switch(facts), facts.thinks, self._thinks):
            if evidence is not None:
                return evidence
        return not self._small(facts)


def _starved(reply: Reply, completion: Completion, parameters: dict[str, object]) -> bool:
    """Whether the cap, or a stop sequence, fell on the model's thinking or came early because of it."""
    return completion.thought and (reply.cut_off or ("stop" in parameters and not reply.text.strip()))


def _blames_cap(overflow: ContextOverflow, cap: int) -> bool:
    return any(str(cap) == word.strip("().,:;") for word in str(overflow).split())
