"""A browser tab on the page, and what a user does in it."""

import json
import re

_FAILED_REQUEST = re.compile(r"Failed to load resource: .*?(\d{3}|ERR_\w+)")


class Visitor:
    def __init__(self, browser, origin, key, prefix="", failing=(), width=1280, **options):
        """Chromium logs each failed request as an error; `failing` has the statuses that a test provokes."""
        self.address = f"{origin}{prefix}/"
        self.requested, self.complaints = [], []
        self._failing = set(map(str, failing))
        self.page = page = browser.new_context(viewport={"width": width, "height": 800}, **options).new_page()
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("dialog", lambda dialog: self.complaints.append(f"a script ran: {dialog.message}"))
        page.on("console", self._logged)
        if key:
            kept = json.dumps([f"tablewright {prefix}/ API key", json.dumps(key)])
            page.add_init_script(f"if (location.host) sessionStorage.setItem(...{kept})")
        if prefix:
            page.route(
                f"{self.address}**",
                lambda route: route.continue_(url=route.request.url.replace(prefix, "", 1)),
            )
        page.goto(self.address)

    def _logged(self, message):
        failure = _FAILED_REQUEST.match(message.text)
        if message.type in ("error", "warning") and not (failure and failure[1] in self._failing):
            self.complaints.append(message.text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def choose(self, button="Choose a file", **contents):
        files = [
            {
                "name": name,
                "mimeType": "text/plain",
                "buffer": text.encode() if isinstance(text, str) else text,
            }
            for name, text in contents.items()
        ]
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files(files)

    def open(self, content, name="sales.csv"):
        self.choose(**{name: content})
        self.page.get_by_role("grid").wait_for()
        return self

    def drop(self, name, text):
        script = """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }"""
        self.page.evaluate(script, [name, text])

    def go_home(self):
        self.page.get_by_role("link", name="Home").click()

    def confirm(self):
        self.page.get_by_role("alertdialog").get_by_role("button", name="Remove").click()

    def download(self, label, folder):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label, exact=True).last.click()
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def send(self, question):
        self.page.get_by_label("Question", exact=True).fill(question)
        self.page.keyboard.press("Enter")
        return self.page.locator(".card").first

    def ask(self, question):
        card = self.send(question)
        card.locator("summary .badge").wait_for()
        return card

    def cell(self, address):
        return self.page.locator(f"[data-address={address}]")

    def marked(self, role):
        cells = self.page.locator(f"#grid .{role}")
        cells.first.wait_for()
        return cells.evaluate_all("cells => cells.map(cell => cell.dataset.address)")

    def text(self, selector):
        """Once it can be seen."""
        self.page.locator(selector).first.wait_for()
        return self.page.locator(selector).first.inner_text()
