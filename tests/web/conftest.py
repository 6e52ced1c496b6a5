import os
import shutil

import pytest

from tests.support.running_service import running_service
from tests.support.scripted_server import ScriptedServer
from tests.web.visitor import Visitor

# The browser can look up no host, so it can talk to nothing but the service.
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]
_TENANTS = 100


# Playwright keeps an event loop running, which must be gone before another module's tests start theirs.
@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        pytest.skip("needs Chromium: put `chromium` on PATH, or set CHROMIUM to its path")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


@pytest.fixture(scope="session")
def model():
    with ScriptedServer(kind="vllm") as server:
        yield server


@pytest.fixture(scope="session")
def shared_service(model, tmp_path_factory):
    keys = ",".join(f"tenant{number}:key-{number}" for number in range(_TENANTS))
    settings = {"llm_base_url": model.base_url, "answer_cache_hours": 0, "api_keys": keys}
    with running_service(tmp_path_factory.mktemp("page"), **settings) as client:
        client.unused_keys = [f"key-{number}" for number in range(_TENANTS)]
        yield client


@pytest.fixture
def service(shared_service):
    """Each test is a tenant of its own, and so sees nothing that another stored."""
    shared_service.key = shared_service.unused_keys.pop()
    shared_service.headers["Authorization"] = f"Bearer {shared_service.key}"
    return shared_service


@pytest.fixture
def visit(browser):
    """Opens the page. Each test ends by checking what the browser fetched, and what it complained of."""
    visitors = []

    def open_page(service, **options):
        options.setdefault("key", getattr(service, "key", None))
        visitors.append(Visitor(browser, str(service.base_url), **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    for visitor in visitors:
        assert visitor.complaints == []
        assert [url for url in visitor.requested if not url.startswith(visitor.address)] == []
