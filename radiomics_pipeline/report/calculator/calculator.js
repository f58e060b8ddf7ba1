// The form and the result.

const { inputs, models } = JSON.parse(document.getElementById("predictor").textContent);
const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const chosenModel = () => models[form.elements.model.value];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const withMinus = (text) => text.replace("-", "−");
const signed = (value, decimals) =>
  Number(value.toFixed(decimals)) ? withMinus((value > 0 ? "+" : "") + value.toFixed(decimals)) : (0).toFixed(decimals);

function percent(share, decimals = 1) {
  const step = 10 ** -decimals;
  if (100 * share < step) return `< ${step.toFixed(decimals)}%`;
  return 100 * share > 100 - step ? `> ${(100 - step).toFixed(decimals)}%` : `${(100 * share).toFixed(decimals)}%`;
}

function shownValue({ levels, unit }, value) {
  return levels.length ? levels[value] : `${withMinus(String(Number(value.toPrecision(6))))} ${unit ?? ""}`.trim();
}

function annotate(index, text, kind) {
  if (inputs[index].derived) return;
  Object.assign(byId(`note-${index}`), { textContent: text, className: `note ${kind}` });
  byId(`entry-${index}`).setAttribute("aria-invalid", kind === "problem");
}

function withdrawResult() {
  byId("answer").replaceChildren();
  byId("effects").hidden = true;
}

function showFields() {
  withdrawResult();
  for (const field of form.querySelectorAll(".field")) {
    const index = Number(field.dataset.input);
    field.hidden = !chosenModel().needs.includes(index);
    annotate(index, "", "");
  }
}

function showProblems(problems) {
  const items = problems.map(({ index, problem }) => {
    annotate(index, problem, "problem");
    const link = element("a", { href: `#entry-${index}` }, inputs[index].label);
    return element("li", {}, link, `: ${problem}`);
  });
  const heading = `Not calculated: ${items.length} ${items.length === 1 ? "entry needs" : "entries need"} attention.`;
  byId("answer").append(element("p", { className: "problem" }, heading), element("ul", { id: "problems" }, ...items));
  byId(`entry-${problems[0].index}`).focus();
}

function showRisk(model, risk, cautions) {
  // Enough decimals that a risk near the cut-off is seen to lie on its side.
  let decimals = 1;
  while (decimals < 4 && percent(risk, decimals) === percent(model.cutoff, decimals)) decimals++;
  const [side, verdict] = risk >= model.cutoff ? ["At or above", model.above] : ["Below", model.below];
  const items = cautions.map(({ index, caution }) => {
    annotate(index, caution, "caution");
    return element("li", {}, `${inputs[index].label}: ${caution}`);
  });
  byId("answer").append(
    element("p", {}, model.caption),
    element("data", { id: "risk", value: risk }, percent(risk, decimals)),
    element("p", { id: "verdict" }, `${side} the cut-off of ${percent(model.cutoff, decimals)}: predicts ${verdict}.`),
    element("ul", { id: "cautions", className: "caution" }, ...items),
  );
}

function showEffects(model, entered, values) {
  const { effects, base, exact } = shapleyValues(model, values);
  const widest = Math.max(...effects.map(Math.abs)) || 1;
  const ranked = model.codings.map(({ input }, i) => [input, effects[i]]);
  const rows = ranked.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).map(([input, effect]) => {
    const bar = element("span", { className: effect > 0 ? "raises" : "lowers" });
    bar.style.width = `${(50 * Math.abs(effect)) / widest}%`;
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, inputs[input].label),
      element("td", {}, shownValue(inputs[input], entered[input])),
      element("td", { className: "number" }, element("data", { value: effect }, signed(effect, 2))),
      element("td", { className: "bar", ariaHidden: "true" }, bar),
    );
  });
  byId("effects").querySelector("tbody").replaceChildren(...rows);
  Object.assign(byId("base"), { value: base, textContent: signed(base, 2) });
  byId("total").textContent = signed(base + sum(effects), 2);
  byId("sampled").hidden = exact;
  byId("effects").hidden = !rows.length;
}

function calculate() {
  showFields();
  const model = chosenModel();
  const { entered, values, problems } = readPatient(inputs, model, (index) => byId(`entry-${index}`).value);
  if (problems.length) return showProblems(problems);
  const risk = riskOf(model, designRow(model.codings, values));
  if (Number.isNaN(risk)) {
    return byId("answer").append(element("p", { className: "problem" }, "Not calculated: an entry is too large."));
  }
  showRisk(model, risk, cautionsFor(inputs, model, entered, values));
  if (model.background.length) showEffects(model, entered, values);
  byId("answer").scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  calculate();
});
form.addEventListener("input", ({ target }) => {
  if (target.name === "model") return showFields();
  withdrawResult();
  annotate(Number(target.closest(".field").dataset.input), "", "");
});
// The fields return to their defaults only after this event.
form.addEventListener("reset", () => setTimeout(showFields));
window.addEventListener("pageshow", showFields);
showFields();
