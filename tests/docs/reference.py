"""`make docs`: writes the reference pages from the code.

A page keeps its prose. What stands between `<!--generated:NAME-->` and `<!--end-->` is replaced.
"""

import json
import re
from functools import partial
from itertools import groupby

import typer

from app import settings
from app.cli import cli
from app.problems import STATUS_BY_CODE
from evals import diagrams
from evals.cli import cli as eval_cli
from finetune.cli import cli as finetune_cli
from tests.docs.blocks import ROOT

COMMANDS = {"tablewright": cli, "tablewright-eval": eval_cli, "tablewright-finetune": finetune_cli}
_GENERATED = re.compile(r"(<!--generated:([\w-]+)-->\n).*?(?=<!--end-->)", re.DOTALL)


def pages():
    """The text that each should have, by its path."""
    document = json.loads((ROOT / "docs/openapi.json").read_bytes())
    groups = {group.__name__: group for group in vars(settings).values() if hasattr(group, "model_fields")}
    parts = {
        "routes": partial(_routes, document),
        "options": partial(_options, document),
        "errors": _errors,
        **{name: partial(_settings, group) for name, group in groups.items()},
        **{name: partial(_commands, program) for name, program in COMMANDS.items()},
    }

    def filled(found):
        return found[1] + "".join(f"{line}\n" for line in parts[found[2]]())

    paths = [ROOT / f"docs/{name}.md" for name in ("api", "commands", "settings")]
    texts = {path: _GENERATED.sub(filled, path.read_text()) for path in paths}
    return texts | {ROOT / "docs/graphs.md": diagrams.page()}


def _routes(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield f"- `{method.upper()} {path}`: {_first_sentence(operation['description'])}"


def _options(document):
    for name, field in document["components"]["schemas"]["AnswerRequest"]["properties"].items():
        values = field.get("anyOf", [field])[0].get("enum", ())
        shown = [f"**`{value}`**" if value == field.get("default") else f"`{value}`" for value in values]
        yield f"- `{name}`{f' ({_joined(shown)})' if shown else ''}: {field['description']}"


def _errors():
    for status, codes in groupby(sorted(STATUS_BY_CODE, key=STATUS_BY_CODE.get), STATUS_BY_CODE.get):
        yield f"- {status}: {_joined(f'`{code}`' for code in codes)}"


def _settings(group):
    yield "| Setting | Default | Meaning |\n|---|---|---|"
    fields = group.model_fields
    for (default, meaning), names in groupby(fields, lambda name: _described(fields[name])):
        yield f"| {_joined(f'`{name.upper()}`' for name in names)} | {default} | {meaning} |"


def _described(field):
    assert field.description, "Give each setting a description."
    is_plain = isinstance(field.default, int | float | str) and field.default != ""
    return f"`{str(field.default).lower()}`" if is_plain else "", field.description


def _commands(program):
    for name, command in typer.main.get_command(program).commands.items():
        arguments = [one.name.upper() for one in command.params if one.param_type_name == "argument"]
        flags = [f"`{one.opts[0]}`" for one in command.params if one.param_type_name == "option"]
        listed = f" Options: {_joined(flags)}." if program is cli else ""
        yield f"- `{' '.join([name, *arguments])}`: {_first_sentence(command.help)}{listed}"


def _first_sentence(text):
    return re.split(r"(?<=\.) ", " ".join(text.split()))[0]


def _joined(words):
    return ", ".join(words)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
