import os
import re
from pathlib import Path

import pytest

from tests.support.running_service import running_service, wait_for

ROOT = Path(__file__).parents[2]
# Named, so that the test downloads the same model everywhere.
MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@pytest.mark.real_model
def test_the_embedded_model_answers_the_question_that_make_run_prints(tmp_path):
    file, question = re.search(r"file=@(\S+) -F 'question=(.+?)'", (ROOT / "Makefile").read_text()).groups()
    folder = (
        {"models_dir": os.environ["TABLEWRIGHT_MODELS_DIR"]} if "TABLEWRIGHT_MODELS_DIR" in os.environ else {}
    )
    with running_service(tmp_path, llm_model=MODEL, embedded_threads=1, **folder) as service:
        wait_for(lambda: re.search("is ready|could not start", service.log.read_text()), seconds=1800)
        assert service.get("/readyz").status_code == 200, service.log.read_text()
        answer = service.post(
            "/v1/ask", files={"file": ("sales.csv", (ROOT / file).read_bytes())}, data={"question": question}
        ).json()
    assert (answer["value"], answer["usage"]["model"]) == (2183, MODEL)
