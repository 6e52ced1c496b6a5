"""What can be checked of the containers without a Docker engine."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from app.settings import PREFIX, Settings
from llms.embedded.server import ADAPTER_DATE

ROOT = Path(__file__).parents[2]
FILES = ("docker-compose.yml", "docker-compose.api.yml")


def compose_command():
    if program := os.environ.get("TEST_COMPOSE"):
        return [program]
    if (
        shutil.which("docker")
        and b"Compose" in subprocess.run(["docker", "--help"], capture_output=True).stdout
    ):
        return ["docker", "compose"]
    pytest.skip("Docker Compose is not installed")


@cache
def services_of(file):
    shown = subprocess.run(
        [*compose_command(), "--env-file", os.devnull, "--file", ROOT / file, "config", "--format", "json"],
        capture_output=True,
        text=True,
        env={name: os.environ[name] for name in ("PATH", "HOME")},
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    return json.loads(shown.stdout)["services"]


def flag(service, name):
    return next(word.partition("=")[2] for word in service["command"] if word.startswith(f"--{name}="))


@pytest.mark.parametrize("file", FILES)
def test_only_the_api_is_published_and_on_loopback(file):
    services = services_of(file)
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("api", "127.0.0.1")]
    assert all(":" in each["image"] and not each["image"].endswith(":latest") for each in services.values())


@pytest.mark.parametrize("file", FILES)
def test_the_service_accepts_its_settings(file, monkeypatch):
    settings = {n: v for n, v in services_of(file)["api"]["environment"].items() if n.startswith(PREFIX)}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert Settings().model_fields_set >= {name.removeprefix(PREFIX).lower() for name in settings}


@pytest.mark.parametrize("file", FILES)
def test_downloaded_models_are_kept_where_the_service_may_write(file):
    image = (ROOT / "Dockerfile").read_text()
    assert "XDG_CACHE_HOME=/cache " in image and "chown -R tablewright /data /adapters /cache" in image
    for service in filter(None, map(services_of(file).get, ("api", "worker"))):
        [cache] = [volume for volume in service["volumes"] if volume["target"] == "/cache"]
        assert (cache["type"], cache.get("read_only", False)) == ("volume", False)
        assert list(service["networks"]) == ["default"]


def test_questions_wait_for_no_training_and_the_shares_of_the_gpu_fit():
    services = services_of(FILES[0])
    model, validator = services["model"], services["validator"]
    assert "depends_on" not in model
    assert services["train"]["depends_on"]["model"]["condition"] == "service_healthy"
    assert validator["depends_on"]["train"]["condition"] == "service_completed_successfully"
    assert not {"train", "model", "validator"} & set(services["api"].get("depends_on", ()))
    assert sum(float(flag(each, "gpu-memory-utilization")) for each in (model, validator)) < 0.96


def test_the_api_asks_for_the_models_that_are_served():
    services = services_of(FILES[0])
    asked = services["api"]["environment"]
    assert asked[f"{PREFIX}LLM_MODEL"] == services["model"]["command"][0]
    trained_on = {n: v for n, v in services["train"]["environment"].items() if n.startswith(PREFIX)}
    assert trained_on == {n: v for n, v in asked.items() if n.startswith(f"{PREFIX}LLM_")}
    adapter = f"{asked[f'{PREFIX}VALIDATOR_MODEL']}={asked[f'{PREFIX}VALIDATOR_ADAPTER']}"
    assert flag(services["validator"], "lora-modules") == adapter
    assert json.loads(flag(services["validator"], "default-chat-template-kwargs")) == {
        "date_string": ADAPTER_DATE
    }
    assert services["train"]["environment"]["VALIDATOR_BASE"] == services["validator"]["command"][0]


def test_the_main_model_does_not_think_at_its_highest_level():
    options = json.loads(flag(services_of(FILES[0])["model"], "default-chat-template-kwargs"))
    assert options == {"reasoning_effort": "medium"}


def test_the_api_can_reach_a_model_server_on_its_host():
    assert services_of(FILES[1])["api"]["extra_hosts"] == ["host.docker.internal=host-gateway"]


def train_job(folder, failing=None):
    """Runs the job with commands that only note what they were asked, and fail at one step."""
    script = f"""#!/bin/sh
echo "step $1"
[ "$1" = generate ] && mkdir -p "$2" && touch "$2/questions.jsonl"
[ "$1" != {failing} ]
"""
    for command in (folder / "tablewright-finetune", folder / "tablewright-eval"):
        command.write_text(script)
        command.chmod(0o755)
    variables = {
        "PATH": f"{folder}:{os.defpath}",
        "ADAPTERS": str(folder),
        "VALIDATOR_BASE": "a/b",
        "QUESTIONS": "9",
    }
    ran = subprocess.run(
        ["sh", ROOT / "deploy/train-validator.sh"], env=variables, capture_output=True, text=True
    )
    assert ran.returncode == 0
    return [line[5:] for line in ran.stdout.splitlines() if line.startswith("step ")], ran.stderr


def test_the_job_trains_once_and_never_holds_the_stack_back(tmp_path):
    training = ["data", "train", "evaluate", "export"]
    steps, warning = train_job(tmp_path, "run")
    assert steps == ["check-base", "generate", "run"]
    assert "main model will be prompted" in warning
    (tmp_path / "questions").mkdir()
    (tmp_path / "questions/ours.jsonl").touch()
    assert train_job(tmp_path) == (["check-base", "run", "run", *training], "")
    (tmp_path / "validator").mkdir()
    (tmp_path / "validator/validator.json").touch()
    assert train_job(tmp_path) == (["check-export"], "")
    assert train_job(tmp_path, "check-export")[0][-4:] == training
    assert list(tmp_path.glob("validator-*/validator.json"))


def test_workers_share_the_settings_and_the_store_of_the_api():
    services = services_of(FILES[0])
    api, worker = services["api"], services["worker"]
    differing = {name for name, value in api["environment"].items() if worker["environment"][name] != value}
    assert differing == {f"{PREFIX}JOB_CONCURRENCY"}
    assert worker["volumes"] == api["volumes"]
    assert (worker["command"], worker["healthcheck"]["disable"]) == (["worker"], True)


def test_no_password_is_built_in_and_the_service_finds_the_one_that_is_made():
    services = services_of(FILES[0])
    database, asked = services["database"]["environment"], services["api"]["environment"]
    assert (database["POSTGRES_PASSWORD"], urlsplit(asked[f"{PREFIX}DATABASE_URL"]).password) == ("", None)
    assert asked["PGPASSFILE"] == database["LOGIN_FILE"]
    assert f"USER {database['LOGIN_OWNER']}\n" in (ROOT / "Dockerfile").read_text()
    mounts = {name: {v["source"]: v["target"] for v in each["volumes"]} for name, each in services.items()}
    holders = {name for name in mounts if mounts[name].get("login") == str(Path(asked["PGPASSFILE"]).parent)}
    assert holders == {"api", "worker", "database"}
