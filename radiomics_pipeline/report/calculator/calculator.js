// The form. A result is shown only beside the very entries that gave it.

const page = JSON.parse(byId("predictor").textContent);
const { inputs, model } = page;
const form = document.querySelector("form");
const fields = [...form.querySelectorAll(".field")].map((field) => Number(field.dataset.input));
let calculatedFrom = null;

/** Text beside a ticked box can only come from a browser's autofill, and is refused as no number. */
function typed(index) {
  const text = byId(`entry-${index}`).value;
  return byId(`skip-${index}`)?.checked ? `${NOT_DONE} ${text}`.trim() : text;
}

const allTyped = () => JSON.stringify(fields.map(typed));

function annotate(index, text, kind) {
  if (inputs[index].derived) return;
  Object.assign(byId(`note-${index}`), { textContent: text, className: `note screen ${kind}` });
  byId(`entry-${index}`).setAttribute("aria-invalid", kind === "problem");
}

/** Paper gets the entries as text, because a box would cut a long one short. */
function copyForPrint() {
  for (const index of fields) {
    const text = typed(index).trim();
    const chosen = inputs[index].choices.find(([value]) => String(value) === text);
    byId(`printed-${index}`).textContent = chosen ? chosen[1] : text;
  }
}

function withdrawResult() {
  calculatedFrom = null;
  byId("answer").replaceChildren();
  byId("effects").hidden = true;
  for (const note of form.querySelectorAll(".note.caution")) note.textContent = "";
}

function withdrawIfStale() {
  if (calculatedFrom !== null && calculatedFrom !== allTyped()) withdrawResult();
}

function newPatient() {
  form.reset();
  withdrawResult();
  for (const index of fields) annotate(index, "", "");
}

function markNotDone(index) {
  const box = byId(`skip-${index}`);
  if (box) box.checked = true;
  byId(`entry-${index}`).value = box ? "" : NOT_DONE;
}

function showRefusal(heading, ...reasons) {
  byId("answer").append(element("div", { className: "refusal" }, element("p", { className: "problem" }, heading), ...reasons));
  byId("answer").scrollIntoView({ block: "nearest" });
}

function linkTo(index) {
  const onclick = (event) => (event.preventDefault(), byId(`entry-${index}`).focus());
  return element("a", { href: `#entry-${index}`, onclick }, inputs[index].label);
}

function showProblems(problems) {
  for (const { index, problem } of problems) annotate(index, problem, "problem");
  const empty = problems.filter((one) => one.empty).map(({ index }) => index);
  const items = problems.filter((one) => !one.empty).map(({ index, problem }) => element("li", {}, linkTo(index), `: ${problem}`));
  if (empty.length) items.push(element("li", {}, "Still empty: ", ...empty.flatMap((index) => [", ", linkTo(index)]).slice(1), "."));
  const optional = empty.filter((index) => !inputs[index].required);
  const onclick = () => (optional.forEach(markNotDone), form.querySelector("[type=submit]").focus(), calculate());
  showRefusal(
    `Not calculated: ${problems.length} ${problems.length === 1 ? "entry needs" : "entries need"} attention.`,
    element("ul", { id: "problems" }, ...items),
    optional.length > 1 ? element("button", { className: "screen", onclick }, `Mark ${optional.length} empty findings as not done`) : "",
  );
  const first = byId(`entry-${problems[0].index}`);
  first.focus();
  first.scrollIntoView({ block: "nearest" });
}

function cautionsView(patient) {
  const items = cautionsFor(page, patient).map(({ index, caution }) => {
    annotate(index, caution, "caution");
    return element("li", {}, `${inputs[index].label}: ${caution}`);
  });
  const gaps = fields.filter((index) => Number.isNaN(patient.entries[index].value)).map((index) => inputs[index].label);
  if (gaps.length) {
    items.unshift(element("li", {}, `Not done: ${gaps.join(", ")}. The study’s typical value stands in, which makes the risk less certain.`));
  }
  return element("ul", { id: "cautions" }, ...items);
}

function calculate() {
  withdrawResult();
  for (const index of fields) annotate(index, "", "");
  calculatedFrom = allTyped();
  const patient = readPatient(page, typed);
  if (patient.problems.length) return showProblems(patient.problems);
  const tooMany = tooManyGaps(page, patient);
  if (tooMany) return showRefusal("Not calculated: too little is known.", element("p", {}, tooMany));
  if (hasUnusualProfile(page, patient)) {
    const advice = "Too many measurements are far from the study’s. Check the outline, and how they were measured.";
    return showRefusal("Not calculated: the model does not know such scans.", element("p", {}, advice));
  }
  const row = designRow(model.codings, patient.values);
  const risks = risksOf(model, row);
  if (risks.some(Number.isNaN)) return showRefusal("Not calculated: an entry is too large.");
  const view = RESULT_VIEWS[model.link.kind]({ ...page.outcome, risks, interval: intervalOf(model, row), cutoff: model.cutoff });
  byId("answer").append(view, cautionsView(patient));
  if (model.background.length) showEffects(page, patient);
  byId("answer").scrollIntoView({ block: "nearest" });
}

function onEdit({ target }) {
  const index = Number(target.closest(".field").dataset.input);
  const box = byId(`skip-${index}`);
  if (target === box && box.checked) markNotDone(index);
  else if (box && byId(`entry-${index}`).value) box.checked = false;
  withdrawResult();
  annotate(index, "", "");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  calculate();
});
// Browsers differ in whether Enter submits from a select or a checkbox.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.closest(".field")) return;
  event.preventDefault();
  calculate();
});
form.addEventListener("input", onEdit);
// Autofill and extensions may change a field without any event.
setInterval(withdrawIfStale, 200);
byId("new-patient").addEventListener("click", () => {
  newPatient();
  if (fields.length) byId(`entry-${fields[0]}`).focus();
});
byId("show-all").addEventListener("click", () => (byId("effects").className = ""));
window.addEventListener("beforeprint", () => (withdrawIfStale(), copyForPrint()));
matchMedia("print").addEventListener("change", copyForPrint);
// After Back or a reload, a browser may put the last patient's entries back.
window.addEventListener("pagehide", newPatient);
window.addEventListener("pageshow", newPatient);
