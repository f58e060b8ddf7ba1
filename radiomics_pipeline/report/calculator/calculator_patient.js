// From a patient's entries to the values that the model takes: the twin of predictor/steps and predictor/known.py.

const RANGE_TOLERANCE = 1e-9;
const FEWEST_UNUSUAL = 8;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;
const withMinus = (text) => text.replace("-", "−");
const rounded = (value, digits) => withMinus(String(Number(value.toPrecision(digits))));

const OPERATIONS = {
  ratio: ([above, below]) => above / below,
  sum,
  mean,
  sd: (x) => Math.sqrt(sum(x.map((value) => (value - mean(x)) ** 2)) / (x.length - 1)),
  log: ([x]) => Math.log(x),
  bands: ([x], edges) => edges.filter((edge) => edge <= x).length,
  threshold: ([x], [edge]) => Number(x > edge),
  any: (x) => Math.max(...x),
};

function derivedValue({ operation, of, edges }, values) {
  const operands = of.map((source) => values[source]);
  if (operation === "any" && operands.includes(1)) return { value: 1 };
  if (operands.some(Number.isNaN)) return { value: NaN };
  const value = OPERATIONS[operation](operands, edges);
  if (Number.isFinite(value)) return { value };
  const reasons = { ratio: "It would be a division by zero.", log: "It needs a value above zero." };
  return { value: NaN, caution: reasons[operation] ?? "It is too large to compute." };
}

const isImpossible = ({ limits }, value) => Boolean(limits) && (value < limits.least || value > limits.most);
const isOutside = (value, { low, high }) => value < (low ?? -Infinity) || value > (high ?? Infinity);
const held = ({ limits }, value) => (limits ? clamp(value, limits.floor, limits.cap) : value);

function harmonised({ combat }, value, values) {
  if (!combat) return value;
  const [centre, spread] = combat.sites[values[combat.site]] ?? [NaN, NaN];
  return combat.centre + (combat.spread * (value - centre)) / spread;
}

/** Why a readable entry can give no risk, if it cannot. */
function objectionTo(input, value, values) {
  if (Number.isNaN(value) && input.neighbours) {
    return "This model fills a gap from its training patients’ rows, which this page does not hold. Use radiomics-pipeline predict.";
  }
  if (input.unseen.includes(value)) {
    return `No training patient had “${input.levels[value]}”, so the model does not know such patients.`;
  }
  const unlike = input.known.some((bounds) => isOutside(harmonised(input, value, values), bounds));
  if ((unlike || isImpossible(input, value)) && !input.real.includes(value)) {
    return `Far outside the training range, ${input.range}. Check the value and its unit. If it is right, the model does not know such patients.`;
  }
}

/** `typed(index)` is an input's text. Gives by input what was read and what the model takes, and each problem. */
function readPatient(page, typed) {
  const { inputs } = page;
  const [entries, values, problems] = [[], [], []];
  for (const index of page.model.needs) {
    const input = inputs[index];
    if (input.derived?.of.some((source) => values[source] === undefined)) continue;
    const entry = input.derived ? derivedValue(input.derived, values) : readEntry(input, typed(index), page);
    const problem = entry.problem ?? objectionTo(input, entry.value, values);
    if (problem) {
      let field = index;
      while (inputs[field].derived) field = inputs[field].derived.of.at(-1);
      problems.push({ index: field, problem: field === index ? problem : `${input.label}: ${problem}`, empty: entry.empty });
    } else {
      entries[index] = entry;
      values[index] = harmonised(input, held(input, entry.value), values);
    }
  }
  return { entries, values, problems };
}

/** Why so many entries are not done that there is no risk, if they are. */
function tooManyGaps({ model: { gaps } }, { entries }) {
  const count = gaps.inputs.filter((index) => Number.isNaN(entries[index].value)).length;
  if (count <= gaps.most) return null;
  if (count === gaps.inputs.length) return "Every entry is marked as not done, so nothing is known of this patient.";
  return `${count} of the ${gaps.inputs.length} entries are marked as not done. The model can do without ${gaps.most} at most.`;
}

/** Whether so many typed features of one outline are unusual that the scan is unlike the study's. */
function hasUnusualProfile({ inputs, model }, { entries, values }) {
  return model.profiles.some(({ features, most }) => {
    const unusual = features.filter((one) => isOutside(harmonised(inputs[one.input], entries[one.input].value, values), one));
    return unusual.length >= FEWEST_UNUSUAL && unusual.length > most * features.length;
  });
}

/** Where the model has to go beyond what was typed, or beyond what it was trained on. */
function cautionsFor({ inputs, model }, { entries, values }) {
  return model.needs.flatMap((index) => {
    const { low, high, range, levels } = inputs[index];
    const { value, limit, caution } = entries[index];
    const coding = model.codings.find(({ input }) => input === index);
    const said = (text) => [{ index, caution: text }];
    if (caution) return said(`${caution} It counts as not done.`);
    if (Number.isNaN(value)) return [];
    if (coding?.unseen.includes(value)) {
      return said(`No training patient had “${levels[value]}”, so it counts as “${levels[coding.fill]}”.`);
    }
    const limited = held(inputs[index], value);
    if (limited !== value) return said(`Outside the training range, ${range}: it counts as ${rounded(limited, 4)}.`);
    const slack = RANGE_TOLERANCE * (high - low);
    if (range && (values[index] < low - slack || values[index] > high + slack)) {
      return said(`Outside the training range, ${range}: the risk is less certain.`);
    }
    const step = value - Number(value.toPrecision(15));
    const side = step > 0 ? "just over " : step < 0 ? "just under " : "";
    return limit ? said(`“${limit}” counts as ${side}${rounded(value, 12)}.`) : [];
  });
}
