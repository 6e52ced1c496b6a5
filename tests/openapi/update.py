"""`make openapi`: writes the document again, unless the change would break a client.

A break that is meant, and has its upgrade step in the changelog, is let through by `--breaking`.
"""

import json
import sys
from pathlib import Path

from app.api import routed_app
from tests.openapi.breaks import breaks, without_prose

DOCUMENT = Path(__file__).parents[2] / "docs" / "openapi.json"
# Apart from the document, so that writing that by other means can't hide a break.
PROMISED = Path(__file__).with_name("promised.json")

if __name__ == "__main__":
    document = routed_app().openapi()
    if "--breaking" not in sys.argv and (broken := breaks(json.loads(PROMISED.read_bytes()), document)):
        sys.exit("\n  ".join(["Nothing was written, since clients would break:", *broken]))
    DOCUMENT.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    PROMISED.write_text(json.dumps(without_prose(document), indent=1) + "\n", encoding="utf-8")
