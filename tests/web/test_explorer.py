from tests.app.test_answers import NORTH, SALES
from tests.support.pupils import by_stage


def test_the_interactive_docs_ask_a_question_with_no_other_host(browser, service, model):
    model.script(by_stage(**NORTH))
    page, requested = browser.new_page(extra_http_headers={"Authorization": f"Bearer {service.key}"}), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{service.base_url}/docs")
    operation = page.locator("#operations-answers-ask")
    operation.locator(".opblock-summary-control").click()
    file = {"name": "sales.csv", "mimeType": "text/csv", "buffer": SALES.encode()}
    operation.locator("input[type=file]").set_input_files(file)
    with page.expect_response("**/v1/ask") as reply:
        operation.get_by_role("button", name="Execute").click()

    assert reply.value.json().get("value") == 2183, reply.value.text()
    assert all(url.startswith(str(service.base_url)) for url in requested)
