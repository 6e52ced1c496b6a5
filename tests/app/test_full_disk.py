import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import running_service as running
from tests.support.jobs import finished, outcomes, submit, ticket_clerk, ticket_question, upload_tickets

MOUNT = "mount -t tmpfs -o size=24m none"


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_gives_507_loses_nothing_and_still_lets_tables_be_deleted(tmp_path, model, monkeypatch):
    """The service gets a small file system in a mount namespace of its own."""
    (disk := tmp_path / "data").mkdir()
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", *MOUNT.split(), disk]).returncode:
        pytest.skip("needs user namespaces")
    launcher = tmp_path / "launch"
    inside = f'{MOUNT} data && TMPDIR="$PWD/data" exec "$0" "$@"'
    launcher.write_text(f"#!/bin/sh\nexec unshare -rm sh -c '{inside}' '{running.COMMAND}' \"$@\"\n")
    launcher.chmod(0o755)
    monkeypatch.setattr(running, "COMMAND", str(launcher))
    model.script(ticket_clerk)

    with running.running_service(tmp_path, llm_base_url=model.base_url) as service:
        disk = Path(f"/proc/{service.process.pid}/root{disk}")
        kept, spare = upload_tickets(service), upload_tickets(service, data={"header_rows": 1})
        answer = service.post("/v1/answers", json=ticket_question(1000, kept)).json()
        chance = random.Random(0)
        large = "a,b\n" + "".join(f"{chance.random()},x{chance.random()}\n" for _ in range(30_000))
        # The room runs out while the body is spooled, copied, and saved as a table.
        for room in (0, len(large) * 3 // 2, len(large) * 5 // 2):
            (disk / "room").write_bytes(bytes(room))
            fill(disk / "filler")
            (disk / "room").unlink()
            refused = service.post("/v1/tables", files={"file": ("large.csv", large)})
            assert (room, refused.status_code, refused.json()["code"]) == (room, 507, "storage_full")
            (disk / "filler").unlink()

        fill(disk / "filler")
        question = ticket_question(1001, kept)
        assert service.post("/v1/answers", json=question).status_code == 507
        assert service.post("/v1/jobs", json={"requests": [question]}).status_code == 507
        assert service.post("/v1/answers", json=question | {"store": False}).json()["value"] == 3003
        assert service.get(f"/v1/answers/{answer['id']}").json() == answer
        assert service.delete(f"/v1/tables/{spare['id']}").status_code == 204
        assert service.get("/v1/tables").json()["tables"] == [kept]
        assert len(list(disk.glob("files/*/*"))) == 2

        (disk / "filler").unlink()
        assert outcomes(finished(service, submit(service, [question]))) == [3003]
    assert '"stack"' not in service.log.read_text()
