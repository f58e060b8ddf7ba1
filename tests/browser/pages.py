"""Using a page as a reader would."""

import pandas as pd

_FILL_IN = """(patients) => patients.map((patient) => {
  for (const field of document.querySelectorAll(".field:not([hidden])")) {
    const label = field.querySelector("label");
    const [entry, text] = [label.control, patient[label.textContent]];
    entry.value = entry.options ? [...entry.options].find((option) => option.text === text).value : text;
    entry.dispatchEvent(new Event("input", { bubbles: true }));
  }
  document.querySelector("button[type=submit]").click();
  const rows = [...document.querySelectorAll("#effects:not([hidden]) tbody tr")];
  return {
    risk: Number(document.querySelector("#risk")?.value),
    answer: document.querySelector("#answer").textContent,
    base: Number(document.querySelector("#base").value),
    effects: Object.fromEntries(rows.map((row) => [row.cells[0].textContent, Number(row.querySelector("data").value)])),
  };
})"""
LABELS = {"rad_score": "Rad-score", "dense_score": "Dense score"}


class Visit:
    """One tab, and a record of whatever a self-contained page must not do."""

    def __init__(self, page):
        self.page, self.faults, self.address = page, [], None
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", self._note_request)

    def _note_request(self, request):
        if request.url != self.address and not request.url.startswith("data:"):
            self.faults.append(f"request: {request.url}")

    def open(self, path):
        self.address = path.as_uri()
        self.page.goto(self.address)
        return self

    def choose(self, model):
        self.page.get_by_role("radio", name=model).check()

    def fill_in(self, patients):
        """What the calculator shows for each row."""
        typed = [
            {LABELS.get(name, name): str(cell) for name, cell in row.items()} for row in patients.to_dict("records")
        ]
        return pd.DataFrame(self.page.evaluate(_FILL_IN, typed))
