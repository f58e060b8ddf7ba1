// The twin of predictor/inputs.py, predictor/parts, predictor/links.py and predictor/uncertainty.py.

const LEAF = -1;
const RISK_MARGIN = 0.005;
const GRID_REACH = 2;
const SPLINE_DEGREE = 3;
const META_PRECISION = 1e12;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const logistic = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const logit = (risk) => Math.log(risk / (1 - risk));

function boundedLogOdds(risk) {
  return logit(RISK_MARGIN + (1 - 2 * RISK_MARGIN) * risk);
}

/** A row of the design matrix, and the same before logarithms, which is what the embedded trees split on. */
function designRow(codings, values) {
  const row = { columns: [], plain: [] };
  for (const { input, fill, indicators, unseen, log_offset } of codings) {
    const value = Number.isNaN(values[input]) || unseen.includes(values[input]) ? fill : values[input];
    for (const plain of indicators.length ? indicators.map((level) => Number(level === value)) : [value]) {
      row.plain.push(plain);
      row.columns.push(log_offset === null ? plain : Math.log(Math.max(plain, 0) + log_offset));
    }
  }
  return row;
}

function weightedSum({ intercept, weights }, x) {
  let total = intercept;
  for (let i = 0; i < x.length; i++) total += weights[i] * x[i];
  return total;
}

function sumOfLeaves({ intercept, roots, column, threshold, left, right, value }, x) {
  let total = 0;
  for (let node of roots) {
    while (column[node] !== LEAF) node = x[column[node]] <= threshold[node] ? left[node] : right[node];
    total += value[node];
  }
  return intercept + total;
}

function addScaled(totals, weights, factor) {
  if (factor !== 0) for (let i = 0; i < totals.length; i++) totals[i] += factor * weights[i];
}

function denseLayer({ weights, biases }, x) {
  const outputs = biases.slice();
  x.forEach((value, input) => addScaled(outputs, weights[input], value));
  return outputs;
}

function splineLayer({ weights, biases }, x) {
  const outputs = biases.slice();
  x.forEach((value, input) => {
    const splines = weights[input].length - 1;
    const place = (value + GRID_REACH) / ((2 * GRID_REACH) / (splines - SPLINE_DEGREE)) + 1;
    addScaled(outputs, weights[input][0], value * logistic(value));
    for (let spline = 0; spline < splines; spline++) {
      const outer = Math.max(2 - Math.abs(place - spline), 0);
      const inner = Math.max(outer - 1, 0);
      addScaled(outputs, weights[input][1 + spline], (outer * outer * outer - 4 * inner * inner * inner) / 6);
    }
  });
  return outputs;
}

const scaled = ({ centre, scale }, x) => x.map((value, i) => (value - centre[i]) / scale[i]);
const rectified = (x) => x.map((value) => Math.max(value, 0));

// Each gives log-odds, but for trees whose output is a risk.
const LEARNERS = {
  linear: (part, row) => weightedSum(part, row.columns),
  trees: (part, row) => sumOfLeaves(part, row.plain),
  layers: ({ layers, scaling }, row) =>
    layers.reduce((x, layer, depth) => denseLayer(layer, depth ? rectified(x) : x), scaled(scaling, row.columns))[0],
  splines: ({ layers, scaling }, row) =>
    layers.reduce((x, layer) => splineLayer(layer, x), scaled(scaling, row.columns))[0],
  "meta-stack": metaStackScore,
};

/** The meta-learner's row holds the members' outputs, and with passthrough the patient's own columns after them. */
function metaStackScore({ members, takes, passthrough, meta, correction }, row) {
  let outputs = members.map((member, i) => {
    const score = scoreOf(member, row);
    return takes[i] === "margin" ? score : takes[i] === "risk" ? logistic(score) : boundedLogOdds(logistic(score));
  });
  if ((meta.part ?? meta).kind === "trees") outputs = outputs.map((x) => Math.round(x * META_PRECISION) / META_PRECISION);
  const seen = (form) => (passthrough ? [...outputs, ...row[form]] : outputs);
  const score = scoreOf(meta, { columns: seen("columns"), plain: seen("plain") });
  return correction ? weightedSum(correction, [boundedLogOdds(logistic(score))]) : score;
}

/** `outputOf(learner)` gives what LEARNERS would, for the row in question. Null for a part that gives only a risk. */
function combinedLogOdds(part, outputOf) {
  const bounded = (member) => boundedLogOdds(combinedRisk(member, outputOf));
  if (part.kind === "calibrated") return part.intercept + part.slope * bounded(part.part);
  if (part.kind === "stack") return weightedSum(part.meta, part.members.map(bounded));
  if (part.kind === "meta-stack") return outputOf(part);
  if (part.correction) return weightedSum(part.correction, [boundedLogOdds(tally(part, outputOf))]);
  return part.kind === "soft-vote" || part.output === "risk" ? null : outputOf(part);
}

function tally({ kind, members, threshold, weights }, outputOf) {
  const risks = members.map((member) => combinedRisk(member, outputOf));
  const votes = kind === "hard-vote" ? risks.map((risk) => Number(risk > threshold)) : risks;
  return weights ? clamp(weightedSum({ intercept: 0, weights }, votes) / sum(weights), 0, 1) : mean(votes);
}

function combinedRisk(part, outputOf) {
  if (part.kind === "soft-vote" && !part.correction) return tally(part, outputOf);
  return part.output === "risk" ? clamp(outputOf(part), 0, 1) : logistic(combinedLogOdds(part, outputOf));
}

/** The log-odds, which are infinite where a part's own risk is 0 or 1. */
function scoreOf(part, row) {
  const outputOf = (learner) => LEARNERS[learner.kind](learner, row);
  return combinedLogOdds(part, outputOf) ?? logit(combinedRisk(part, outputOf));
}

// Each gives the risk of every endpoint, with the main one first.
const LINKS = {
  logistic: (score) => [logistic(score)],
  thresholds: (score, { intercepts }) => intercepts.map((intercept) => logistic(score + intercept)),
  survival: (score, { log_hazards }) => log_hazards.map((baseline) => -Math.expm1(-Math.exp(score + baseline))),
};

const risksOf = ({ part, link }, row) => LINKS[link.kind](scoreOf(part, row), link);

/** Each level's own probability, from the risks of reaching each level but the lowest. */
const levelProbabilities = (risks) => [1, ...risks].map((reached, level) => reached - (risks[level] ?? 0));

/** The ends of the main risk's 95% interval, or null if the model allows none. */
function intervalOf({ part, link, covariance, errors }, row) {
  if (!covariance) return null;
  const x = [1, ...row.columns];
  const variance = sum(covariance.map((weights, i) => x[i] * weightedSum({ intercept: 0, weights }, x)));
  const reach = errors * Math.sqrt(Math.max(variance, 0));
  return [-reach, reach].map((step) => LINKS[link.kind](scoreOf(part, row) + step, link)[0]);
}
