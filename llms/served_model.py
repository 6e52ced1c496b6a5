"""One model on one server: calls within a budget, and recovery from what can be recovered."""

import asyncio
import logging
from collections import UserString
from dataclasses import dataclass, field, replace

from capacity.slots import Slots
from llms.budget import Budget
from llms.call_notes import current_notes
from llms.completions import Completion, read_completion
from llms.connection import Connection, Refused, TooLong
from llms.dialect import Dialect, Wording
from llms.discovery import Facts, discover, try_out
from llms.endpoint import Endpoint
from llms.errors import BudgetSpent, ContextOverflow, ModelError, ModelUnavailable
from llms.faults import read_fault
from llms.profiles import PROFILES
from llms.records import Message, ModelInfo, Reply, Request, Usage
from llms.shared_task import SharedTask
from llms.timing import SLOW_BELOW_TOKENS_READ
from llms.tokens import estimate_prompt_tokens

SMALL_BELOW_PARAMETERS = 3e9
DEFAULT_REPLY_TOKENS = 4096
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
    wording: Wording
    reworded: bool = False
    squeezed_to: int | None = None
    """The cap, after the server found the request too long."""
    came_back_empty: bool = False


class ServedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._connection = Connection(endpoint)
        self._slots = Slots(endpoint.max_parallel)
        self._discovery = SharedTask(self._discover)
        self._trial = SharedTask(self._try_out)
        self._dialect = Dialect(PROFILES[self._connection.kind])
        self._thinks: bool | None = None  # As seen in its replies.
        self._answered = False
        self._proven = False  # The last call got a reply.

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
            raise self._connection.error_for(read_fault(status, body), facts.name)
        if not facts.vouched_for and not self._proven:
            # Only a reply shows that the key and the name are right. A complaint about the cap does as well.
            cap_field = self._dialect.profile.cap_field
            try:
                await self._connection.chat(facts.name, [Message("user", "Say OK.")], {cap_field: 16})
            except Refused as refusal:
                if cap_field not in refusal.reason:
                    raise
            self._proven = True

    async def complete(self, request: Request, budget: Budget) -> Outcome:
        outcome, notes = Outcome(), current_notes()
        notes.base_url, notes.usages = self._connection.url, outcome.calls
        notes.kind, notes.model = self._connection.kind, self.endpoint.model
        try:
            async with budget.deadline():
                facts = await self._known_facts()
                notes.kind, notes.model = facts.kind, facts.name
                await self._collect(request, budget, outcome)
        except BudgetSpent:
            if not outcome.replies:
                raise
            outcome.shortened = True
        except ModelUnavailable:
            self._proven = False
            raise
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
        thinking_tokens = THINKING_TOKENS if self._may_think(facts) else 0
        attempt = _Try(self._switch(facts), thinking_tokens, self._dialect.wording())
        for tries_left in reversed(range(MAX_TRIES)):
            wording = attempt.wording
            asked = replace(request, n=1) if "n" in wording.left_out | wording.guessed else request
            wanted = self._output_room(facts, asked, prompt_tokens, attempt)
            async with self._slots.held(), budget.reserve(prompt_tokens, wanted, asked.n) as cap:
                parameters = self._dialect.parameters(
                    asked, cap, attempt.thinking_tokens > 0, attempt.switch, wording
                )
                try:
                    body = await self._connection.chat(facts.name, request.messages, parameters)
                except Refused as refusal:
                    if not (tries_left and wording.give_way(refusal.reason, parameters)):
                        raise
                    _logger.warning(
                        "Rewording a request, because %s: %s", refusal.cause, UserString(refusal.said)
                    )
                    attempt.reworded = True
                    continue
                except TooLong as overflow:
                    if not (self._squeeze(overflow, cap, prompt_tokens, attempt) and tries_left):
                        raise
                    continue
                completion = await asyncio.to_thread(
                    read_completion, body, facts.name, prompt_tokens, request.stop
                )
                budget.count(completion.usage)
            outcome.calls.append(completion.usage)
            if not completion.replies:
                raise self._connection.unavailable("withheld the reply, by its content filter or a refusal")
            if attempt.reworded:
                self._dialect.remember(wording)
            self._learn(facts, completion)

            fed = [reply for reply in completion.replies if not _starved(reply, completion)]
            cut_off = any(reply.cut_off for reply in completion.replies)
            if cap < wanted and cut_off:
                outcome.shortened = True
                if not fed:
                    raise BudgetSpent(f"thinking used up the limit of {budget.max_tokens} tokens")
            if fed or not self._feed(facts, asked, prompt_tokens, attempt, cut_off):
                break
            request = replace(request, seed=None)  # It would bring the same thoughts again.
        return [
            reply if reply.text.strip() else replace(reply, cut_off=True)
            for reply in fed or completion.replies
        ]

    def _output_room(self, facts: Facts, request: Request, prompt_tokens: int, attempt: _Try) -> int:
        """How many tokens a choice may write."""
        profile = self._dialect.profile
        context_tokens = self._context_tokens(facts)
        free = (context_tokens or profile.assumed_context_tokens) - prompt_tokens
        least = request.max_tokens or LEAST_REPLY_TOKENS
        if profile.cuts_prompts_silently and free < min(least, LEAST_REPLY_TOKENS):
            raise ContextOverflow(
                f"the prompt of about {prompt_tokens} tokens is too long for {facts.name}, "
                f"whose context holds {free + prompt_tokens}"
            )
        limits = [
            (request.max_tokens or DEFAULT_REPLY_TOKENS) + attempt.thinking_tokens,
            max(free, least, LEAST_REPLY_TOKENS) if context_tokens or profile.cuts_prompts_silently else None,
            attempt.wording.output_limit,
            attempt.squeezed_to,
        ]
        return min(filter(None, limits))

    def _squeeze(self, overflow: TooLong, cap: int, prompt_tokens: int, attempt: _Try) -> bool:
        """Servers count the cap against the context or the quota, though the reply may need far less.

        False if a lower cap won't help.
        """
        room = cap // 4
        if overflow.context_tokens:
            self._dialect.remember_context(overflow.context_tokens)
            room = overflow.context_tokens - prompt_tokens
        if attempt.squeezed_to or not LEAST_REPLY_TOKENS <= room < cap:
            return False
        attempt.squeezed_to = room
        return True

    def _feed(self, facts: Facts, request: Request, prompt_tokens: int, attempt: _Try, cut_off: bool) -> bool:
        """Change the next try so that the model gets past its thinking. False if nothing would help."""
        if not attempt.thinking_tokens:
            attempt.thinking_tokens = THINKING_TOKENS
            return True
        if cut_off:
            before = self._output_room(facts, request, prompt_tokens, attempt)
            attempt.thinking_tokens = LONG_THINKING_TOKENS
            if self._output_room(facts, request, prompt_tokens, attempt) > before:
                return True
        elif not attempt.came_back_empty:  # It had room, and stopped by chance.
            attempt.came_back_empty = True
            return True
        was_on, attempt.switch = attempt.switch is not False, False
        return was_on

    def _learn(self, facts: Facts, completion: Completion) -> None:
        if facts.provisional and not self._answered:
            self._discovery.forget()
            self._trial.forget()
        self._answered = self._proven = True
        would_show = self._dialect.profile.shows_thinking or completion.counted
        if completion.thought:
            self._thinks = True
        elif would_show and (self._thinks is None or self._switch(facts) is False):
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
        by_server = self._dialect.context_tokens or facts.context_tokens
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
        if facts.thinks is False and self.endpoint.thinking:  # Ollama would refuse the call.
            return None
        sparing = self._small(facts) or self._slow(facts)
        if self.endpoint.thinking is None and sparing and self._dialect.profile.shows_thinking:
            return False
        return self.endpoint.thinking

    def _may_think(self, facts: Facts) -> bool:
        for evidence in (self._thinks or None, self._switch(facts), facts.thinks, self._thinks):
            if evidence is not None:
                return evidence
        return not self._small(facts)


def _starved(reply: Reply, completion: Completion) -> bool:
    """Whether the reply ended in the model's thinking, or early because of it."""
    return completion.thought and (reply.cut_off or not reply.text.strip())
