"""Has a model judge whether programs answer the question. It sees them side by side, with their results."""

import asyncio
import re
from dataclasses import replace
from string import ascii_uppercase

from graphs.agreement import Group, agree, whole
from graphs.asking import Prompt, ask
from graphs.candidate import BY_A_MODEL, JUDGES, ONE_READING, Candidate, Check
from graphs.context import Context
from graphs.links import LinkedQuestion
from graphs.sameness import differing_parts, holds_figures_of, may_say_the_same
from graphs.showing import answer_text, findings_text
from graphs.tokens import clip
from graphs.values import value_text
from llms.records import Role

MAX_ANSWERS, MAX_WORKS = 4, 2
WORK_TOKENS, OBJECTION_TOKENS = 2500, 250

_TASK = """\
Judge each answer above. Programs were run, so their arithmetic is right. Does the work read the columns and \
rows that the question is about, with every condition, in the right order and units? Is the result of the \
kind asked for, with as many items? Does anything that was noticed make it wrong? Don't object to style \
or to a lack of rounding. The asker is told of each `assume`, so a sensible one is no fault.{guidance}
Reason briefly, then end with one line for each answer, in one of these forms:
A: RIGHT
A: WRONG, and what to change
A: SAME AS B, if it says what the right answer B says, in a less fitting form, order or amount of detail
A: UNSURE, and the other reading, if it fits one reading of the question, but the asker is as likely to have \
meant another that gives a different answer
If you are unsure, or find answers right that differ, add the line `ASK:` with one short question to the \
asker, in their language, that would settle it."""
_ASK = re.compile(r"^[^\w\n]{0,5}ASK\b[^\w\n¿]*(.+)", re.MULTILINE)
MAX_CLARIFY_CHARACTERS = 300

# Prose such as "A correct program would ..." is no verdict: that needs a colon, or capitals.
_VERDICT = re.compile(
    r"(?:^|; )[^\w\n]{0,20}+"
    r"(?:(?:[Aa]nswer )?([A-D])\b(?:[^\w\n:–—-]*+[:–—-][^\w\n]*+|(?: is)? (?=[A-Z]{4}))|(?=[A-Z]{4}))"
    r"(?i:(right|correct|unsure|wrong|incorrect|same as (?:answer )?([A-D])))\b(.*?)(?=; [A-D]:|$)",
    re.MULTILINE,
)


async def judge(
    context: Context,
    role: Role,
    question: LinkedQuestion,
    groups: list[Group],
    name: str = "validator",
    guidance: str = "",
) -> list[Candidate]:
    """The candidates that were shown, each with the check `name`. `groups` are the answers, best first."""
    still_held = [group for group in groups if any(member.approved is not False for member in group)]
    shown = dict(zip(ascii_uppercase[:MAX_ANSWERS], still_held, strict=False))
    notes = await asyncio.to_thread(lambda: [_describe(context, *pair) for pair in shown.items()])
    lines = (f'"{letter}: " ("RIGHT" | "WRONG, " [^\\n]+)' for letter in shown)
    grammar = "root ::= " + ' "\\n" '.join(lines)
    prompt = Prompt(_TASK.format(guidance=guidance), notes, grammar=grammar)
    [reply] = await ask(context, role, question, prompt)

    judged_by = f"Judged by {(await context.models.info(role)).name}, prompted"
    # The last word on each counts. With one answer shown, it needs no letter.
    only = "A" if len(shown) == 1 else ""
    verdicts = {found[1] or only: found for found in _VERDICT.finditer(reply.text)}
    asked = [text.strip(" *`")[:MAX_CLARIFY_CHARACTERS] for text in _ASK.findall(reply.text)]
    judged = []
    for letter, group in shown.items():
        verdict, twin = verdicts.get(letter), None
        if verdict and verdict[3]:
            twin, verdict = shown.get(verdict[3].upper(), group)[0], verdicts.get(verdict[3].upper())
        if verdict is None or verdict[3]:
            check = Check.of(name, "doubt", f"{judged_by}, which gave no verdict.")
            judged += [member.with_checks(check) for member in group]
            continue
        word, reason = (
            verdict[2].lower(),
            clip(verdict[4].strip(" *_`:.,-–—"), OBJECTION_TOKENS) or verdict[2],
        )
        if word in ("wrong", "incorrect"):
            check = Check.of(name, "doubt", f"{judged_by}: {reason}.")
            judged += [replace(member.with_checks(check), approved=False) for member in group]
            continue
        checks = [Check(name, True, f"{judged_by}.")]
        checks += [Check.of(ONE_READING, "limit", f"The question has another reading: {reason}.")] * (
            word == "unsure"
        )
        is_twin = twin and twin.type and group[0].type and may_say_the_same(whole(twin), whole(group[0]))
        if context.schema_only:
            # A judge who saw no cells can't tell that a fact about them is harmless, nor can anyone after.
            facts = (
                check for member in group for check in member.failed("doubt") if check.name not in BY_A_MODEL
            )
            checks += [replace(check, severity="limit") for check in facts]
        for member in group:
            cleared = member.with_checks(*map(_cleared, member.failed("doubt")), *checks)
            cleared = replace(cleared, clarify=asked[-1] if asked else member.clarify)
            judged.append(
                replace(cleared, approved=True, same_as=twin.id if twin and is_twin else member.same_as)
            )
    return judged if asked or context.schema_only else await asyncio.to_thread(_with_twins, judged)


def _with_twins(judged: list[Candidate]) -> list[Candidate]:
    """Right answers with the same figures differ only in words or detail. The barest is confirmed in full."""
    right = [each for each in judged if each.approved and each.type and not each.same_as]
    named = {each.same_as for each in judged}
    twins: dict[str, str] = {}
    for barer in right:
        for fuller in (each for each in right if each.route != barer.route and each.id not in named):
            is_free = barer.id not in twins and fuller.id not in (*twins, *twins.values())
            # Under one name, "significant" and "not significant" are no matter of wording.
            is_comparable = fuller.is_open or not differing_parts(whole(fuller), whole(barer))
            if is_free and is_comparable and _is_twin(barer, fuller):
                twins[fuller.id] = barer.id
    return [replace(each, same_as=twins.get(each.id, each.same_as)) for each in judged]


def _is_twin(barer: Candidate, fuller: Candidate) -> bool:
    return not agree(barer, fuller) and holds_figures_of(whole(fuller), whole(barer))


def verdicts_text(judged: list[Candidate]) -> str:
    lines = (
        f"{'Not in the table' if candidate.lacking else value_text(candidate.value)[:100]}: {check.detail}"
        + " Approved." * bool(candidate.approved)
        for candidate in judged
        for check in [next(check for check in candidate.checks[::-1] if check.name in JUDGES)]
    )
    return " ".join(dict.fromkeys(lines))


def _describe(context: Context, letter: str, group: Group) -> str:
    private = context.schema_only
    lines = [f"Answer {letter} is {answer_text(group[0], schema_only=private)}"]
    # The latest try of each way, which may hold its writer's reply to an objection.
    works = {member.route: member.work for member in sorted(group, key=lambda m: m.approved is None)}
    for work in list(dict.fromkeys(works.values()))[:MAX_WORKS]:
        lines.append(f"From:\n```\n{clip(work, WORK_TOKENS)}\n```")
    failed = [check for member in group for check in member.failed() if check.name != "reading"]
    for title, checks in (
        ("Noticed", [check for check in failed if check.name not in JUDGES]),
        ("An earlier objection, which may be mistaken", [check for check in failed if check.name in JUDGES]),
    ):
        lines += [f"{title}: {findings_text(checks, schema_only=private)}"] * bool(checks)
    return "\n".join(lines)


def _cleared(doubt: Check) -> Check:
    return replace(doubt, passed=True, detail=f"{doubt.detail} A judge found the answer right even so.")
