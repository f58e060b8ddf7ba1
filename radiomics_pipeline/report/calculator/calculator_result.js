// How a result is shown. Everything is added as text, never as markup.

const STRONGEST_EFFECTS = 8;

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const signed = (value, decimals) =>
  Number(value.toFixed(decimals)) ? withMinus((value > 0 ? "+" : "") + value.toFixed(decimals)) : (0).toFixed(decimals);

// The twin of `risk_percent` in report/wording.py.
function percent(share) {
  if (share < 0.001) return "under 0.1%";
  return share > 0.999 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;
}

const shareView = (share, properties) => element("data", { value: share, ...properties }, percent(share));

function intervalView(interval) {
  return interval ? element("span", { id: "interval" }, "95% interval ", shareView(interval[0]), " to ", shareView(interval[1])) : "";
}

/** The main risk, with its interval if it has one, against its cut-off. */
function riskView({ caption, risks: [risk], interval, cutoff }, group = "") {
  const side = risk >= cutoff ? "At or above" : percent(risk) === percent(cutoff) ? "Just below" : "Below";
  return element(
    "div",
    { className: `risk ${risk >= cutoff ? "higher" : "lower"}` },
    element("p", { className: "caption" }, caption),
    shareView(risk, { id: "risk", className: "headline" }),
    element("p", {}, intervalView(interval)),
    scaleView(risk, interval, cutoff),
    element("p", { id: "verdict" }, `${side} the cut-off of ${percent(cutoff)}${group}.`),
  );
}

/** Each row holds its heading and its cells. */
function endpointTable(heads, rows) {
  const rowView = ([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, cell)));
  const head = element("tr", {}, ...heads.map((text) => element("th", { scope: "col" }, text)));
  return element("table", { id: "endpoints" }, element("thead", {}, head), element("tbody", {}, ...rows.map(rowView)));
}

function survivalView(result) {
  const { heads, endpoints, risks, cutoff } = result;
  const view = riskView(result, `: the ${risks[0] >= cutoff ? "high" : "low"}-risk group`);
  const rows = endpoints.map(({ index, name, caution }) => [
    element("span", {}, name, caution && element("span", { className: "caution" }, `: ${caution}`)),
    shareView(risks[index]),
    shareView(1 - risks[index]),
  ]);
  view.append(endpointTable(heads, rows));
  return view;
}

function levelsView({ caption, heads, levels, risks, interval }) {
  const own = levelProbabilities(risks);
  const likeliest = own.indexOf(Math.max(...own));
  const rows = levels.map((name, level) => [name, shareView(own[level]), level ? shareView(risks[level - 1]) : "–"]);
  return element(
    "div",
    { className: "risk" },
    element("p", { className: "caption" }, "Most probable level"),
    element("p", { id: "level", className: "headline" }, levels[likeliest]),
    element("p", {}, `Its probability is ${percent(own[likeliest])}.`),
    endpointTable(heads, rows),
    element("p", { className: "aside" }, `${caption}: `, shareView(risks[0], { id: "risk" }), interval ? ", " : "", intervalView(interval), "."),
  );
}

const RESULT_VIEWS = { logistic: riskView, thresholds: levelsView, survival: survivalView };

/** A line from 0 to 100%. It repeats what the text says, so screen readers skip it. */
function scaleView(risk, interval, cutoff) {
  function mark(className, from, to = from) {
    const made = element("span", { className });
    Object.assign(made.style, { left: `${100 * from}%`, right: `${100 * (1 - to)}%` });
    return made;
  }
  const marks = [interval ? mark("span", ...interval) : "", mark("cutoff", cutoff), mark("point", risk)];
  return element("div", { className: "scale", ariaHidden: "true" }, ...marks);
}

function shownValue({ levels, unit }, { value, limit }) {
  if (Number.isNaN(value)) return NOT_DONE;
  return levels.length ? levels[value] : `${limit ?? rounded(value, 4 + (Math.abs(value) >= 1e4) * 4)} ${unit}`.trim();
}

function showEffects({ inputs, model }, { entries, values }) {
  const { effects, base, exact } = shapleyValues(model, values);
  const widest = Math.max(...effects.map(Math.abs)) || 1;
  const ranked = model.codings.map(({ input }, i) => [input, effects[i]]);
  const rows = ranked.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).map(([input, effect], rank) => {
    const bar = element("span", { className: effect > 0 ? "raises" : "lowers" });
    bar.style.width = `${(50 * Math.abs(effect)) / widest}%`;
    return element(
      "tr",
      { className: rank < STRONGEST_EFFECTS ? "" : "weak" },
      element("th", { scope: "row" }, inputs[input].label),
      element("td", { className: inputs[input].levels.length ? "" : "measured" }, shownValue(inputs[input], entries[input])),
      element("td", { className: "bar", ariaHidden: "true" }, bar),
      element("td", { className: "number" }, element("data", { value: effect }, signed(effect, 2))),
    );
  });
  byId("effects").querySelector("tbody").replaceChildren(...rows);
  Object.assign(byId("base"), { value: base, textContent: signed(base, 2) });
  byId("total").textContent = signed(base + sum(effects), 2);
  byId("sampled").hidden = exact;
  byId("strongest").textContent = `These are the ${STRONGEST_EFFECTS} strongest of ${rows.length}.`;
  byId("more").hidden = rows.length <= STRONGEST_EFFECTS;
  byId("effects").className = "brief";
  byId("effects").hidden = !rows.length;
}
