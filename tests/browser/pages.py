"""Using a page as a reader would."""

import pandas as pd

_FILL_IN = """(patients) => {
  const { inputs } = JSON.parse(document.querySelector("#predictor").textContent);
  const nameOf = (label) => inputs.find((input) => input.label === label).name;
  const same = (one, other) => one.toLowerCase() === other.toLowerCase() || parseFloat(one) === Number(other);
  return patients.map((patient) => {
    for (const field of document.querySelectorAll(".field")) {
      const [entry, skip] = [field.querySelector("label").control, field.querySelector(".skip input")];
      const text = patient[inputs[field.dataset.input].name];
      const wanted = (option) => same(option.text, text ?? "Not done or not known");
      if (entry.options) entry.value = [...entry.options].find(wanted).value;
      else entry.value = text ?? "";
      entry.dispatchEvent(new Event("input", { bubbles: true }));
      if (skip && skip.checked !== (text === null)) skip.click();
    }
    document.querySelector("button[type=submit]").click();
    const rows = [...document.querySelectorAll("#effects:not([hidden]) tbody tr")];
    const [lower, upper] = document.querySelectorAll("#interval data");
    const effects = rows.map((row) => [nameOf(row.cells[0].textContent), Number(row.querySelector("data").value)]);
    const shares = (row) => [...row.querySelectorAll("td")].map((cell) => Number(cell.querySelector("data")?.value));
    const endpoints = [...document.querySelectorAll("#endpoints tbody tr")];
    return {
      endpoints: endpoints.map((row) => [row.cells[0].textContent, ...shares(row)]),
      level: document.querySelector("#level")?.textContent,
      risk: Number(document.querySelector("#risk")?.value),
      lower: Number(lower?.value),
      upper: Number(upper?.value),
      answer: document.querySelector("#answer").textContent,
      base: Number(document.querySelector("#base").value),
      effects: Object.fromEntries(effects),
    };
  });
}"""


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

    def fill_in(self, patients):
        """What the calculator shows for each row. A missing cell is marked as not done."""
        typed = [
            {name: None if pd.isna(cell) else str(cell) for name, cell in row.items()}
            for row in patients.to_dict("records")
        ]
        return pd.DataFrame(self.page.evaluate(_FILL_IN, typed))
