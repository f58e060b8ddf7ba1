// Shapley values against the predictor's background, as the package `explain` defines them.

const MOST_EXACT_INPUTS = 14;
// A meta-learner's members are evaluated afresh for every coalition.
const MOST_EXACT_FOR_META_LEARNER = 8;
const ORDERS_FOR_EACH_ROW = 32;
const SMALLEST_RISK = 1e-6;

function explainedOutput(part, outputOf) {
  // As in explain/outputs.py, a bare network and a meta-learner are explained through their risk.
  const logOdds = part.layers || part.takes ? null : combinedLogOdds(part, outputOf);
  if (logOdds !== null) return logOdds;
  return logit(clamp(combinedRisk(part, outputOf), SMALLEST_RISK, 1 - SMALLEST_RISK));
}

const explainedAt = (part, row) => explainedOutput(part, (learner) => LEARNERS[learner.kind](learner, row));

/** One effect for each of the model's inputs. With `base`, they add up to the patient's log-odds. */
function shapleyValues(model, values) {
  const { part, codings, background } = model;
  const patient = designRow(codings, values);
  const owners = codings.flatMap(({ indicators }, owner) => Array(indicators.length || 1).fill(owner));
  const exact = part.kind === "linear" || codings.length <= (part.takes ? MOST_EXACT_FOR_META_LEARNER : MOST_EXACT_INPUTS);
  const method = part.kind === "linear" ? linearEffects : exact ? exactEffects : sampledEffects;
  const random = seededRandom();
  const effects = codings.map(() => 0);
  let base = 0;
  for (const { weight, values: others } of background) {
    const reference = designRow(codings, others);
    base += weight * explainedAt(part, reference);
    addScaled(effects, method({ part, patient, reference, owners, count: codings.length, random }), weight);
  }
  return { effects, base, exact };
}

/** The patient's columns for the inputs that `has`, and the reference's for the rest. */
function mixedRow({ patient, reference, owners }, has) {
  const mixed = (form) => owners.map((owner, column) => (has(owner) ? patient : reference)[form][column]);
  return { columns: mixed("columns"), plain: mixed("plain") };
}

function linearEffects({ part, patient, reference, owners, count }) {
  const effects = Array(count).fill(0);
  owners.forEach((owner, i) => (effects[owner] += part.weights[i] * (patient.columns[i] - reference.columns[i])));
  return effects;
}

/** A coalition is a number with one bit for each input. */
function exactEffects(game) {
  const { part, count } = game;
  const tables = new Map();
  const tableOf = (learner) => tables.get(learner) ?? tables.set(learner, coalitionOutputs(learner, game)).get(learner);
  // The share of all orders in which an input joins one given coalition, by that coalition's size.
  const shares = [1 / count];
  for (let size = 1; size < count; size++) shares.push((shares[size - 1] * size) / (count - size));
  const effects = Array(count).fill(0);
  const sizes = new Uint8Array(2 ** count);
  for (let coalition = 0; coalition < 2 ** count; coalition++) {
    const size = (sizes[coalition] = sizes[coalition >> 1] + (coalition & 1));
    const worth = explainedOutput(part, (learner) => tableOf(learner)[coalition]);
    for (let i = 0; i < count; i++) effects[i] += worth * ((coalition >> i) & 1 ? shares[size - 1] : -shares[size]);
  }
  return effects;
}

function coalitionOutputs(learner, game) {
  if (learner.kind === "trees") return treeOutputs(learner, game);
  return Float64Array.from({ length: 2 ** game.count }, (_, coalition) =>
    LEARNERS[learner.kind](learner, mixedRow(game, (owner) => (coalition >> owner) & 1)),
  );
}

/** Every coalition's output from one walk of each tree, which forks where the patient and the reference part. */
function treeOutputs({ intercept, roots, column, threshold, left, right, value }, { patient, reference, owners, count }) {
  const outputs = new Float64Array(2 ** count);
  const next = (node, row) => (row.plain[column[node]] <= threshold[node] ? left[node] : right[node]);
  // By inclusion and exclusion, so that each coalition's output is the sum over its subsets.
  function credit(amount, present, absent) {
    if (!absent) return void (outputs[present] += amount);
    const bit = absent & -absent;
    credit(amount, present, absent ^ bit);
    credit(-amount, present | bit, absent ^ bit);
  }
  function walk(node, present, absent) {
    if (column[node] === LEAF) return credit(value[node], present, absent);
    const [own, other, bit] = [next(node, patient), next(node, reference), 1 << owners[column[node]]];
    if (own === other) return walk(own, present, absent);
    if (!(absent & bit)) walk(own, present | bit, absent);
    if (!(present & bit)) walk(other, present, absent | bit);
  }
  outputs[0] = intercept;
  for (const root of roots) walk(root, 0, 0);
  for (let bit = 1; bit < outputs.length; bit *= 2) {
    for (let coalition = 0; coalition < outputs.length; coalition++) {
      if (coalition & bit) outputs[coalition] += outputs[coalition ^ bit];
    }
  }
  return outputs;
}

/** The inputs join in random orders, each also reversed. Along any order the steps add up to the whole. */
function sampledEffects(game) {
  const { part, reference, count, random } = game;
  const effects = Array(count).fill(0);
  const start = explainedAt(part, reference);
  const order = [...effects.keys()];
  for (let round = 0; round < ORDERS_FOR_EACH_ROW; round++) {
    if (round % 2) order.reverse();
    else shuffle(order, random);
    const joined = Array(count).fill(false);
    let before = start;
    for (const input of order) {
      joined[input] = true;
      const after = explainedAt(part, mixedRow(game, (owner) => joined[owner]));
      effects[input] += (after - before) / ORDERS_FOR_EACH_ROW;
      before = after;
    }
  }
  return effects;
}

function shuffle(items, random) {
  for (let last = items.length - 1; last > 0; last--) {
    const drawn = Math.floor(random() * (last + 1));
    [items[last], items[drawn]] = [items[drawn], items[last]];
  }
}

/** Lehmer's generator, since Math.random takes no seed and a patient must get the same effects every time. */
function seededRandom() {
  let state = 123456789;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
