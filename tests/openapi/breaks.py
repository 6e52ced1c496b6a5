"""The changes between two OpenAPI documents that would break a client which was made from the older."""

import json
import subprocess

from tests.support.running_service import GENERATORS

PROSE = {"description", "summary", "example", "examples"}
COMPARE = """
const [before, after] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(require("api-smart-diff").apiCompare(before, after).diffs));
"""
# api-smart-diff lets changes of these pass, though a generated client has them in its names and types.
FIXED = ("operationId", "tags", "type", "additionalProperties")


def without_prose(part, holds_names=False):
    if isinstance(part, list):
        return [without_prose(item) for item in part]
    if not isinstance(part, dict):
        return part
    return {
        key: without_prose(value, key == "properties" and not holds_names)
        for key, value in part.items()
        if holds_names or key not in PROSE
    }


def breaks(old, new):
    documents = json.dumps([without_prose(old), without_prose(new)])
    changes = json.loads(
        subprocess.check_output(["node", "-e", COMPARE], input=documents, text=True, cwd=GENERATORS)
    )
    return [" ".join(map(str, [one["action"], *one["path"]])) for one in changes if _is_break(**one)]


def _is_break(action, path, type, **_):
    if path[:2] == ["components", "schemas"]:
        # A schema's name is a class's. Its other changes are judged where it is sent or received.
        return action == "remove" and len(path) == 3
    if action == "add" and (path[-1] == "security" or (path[-2] == "responses" and path[-1] < "400")):
        return True
    return type == "breaking" or (action == "replace" and any(key in FIXED for key in path[-2:]))
