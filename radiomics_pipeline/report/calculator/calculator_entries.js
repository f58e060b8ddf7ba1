// From what was typed to the values that a model takes. A category is its position in `levels`.

const RANGE_TOLERANCE = 1e-9;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;

// The twins of predictor/derived.py.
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

/** Gives {value}, or {problem}. */
function readEntry(input, typed) {
  // Only full-width forms are folded: folding everything would turn 10² into 102.
  const text = typed.replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC")).replace("−", "-").trim();
  if (!text) return { problem: input.levels.length ? "Choose a category." : "Enter a number." };
  if (/^[<>≤≥]/.test(text)) return { problem: `“${text}” is a limit. Type its number alone, as training reads it.` };
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { problem: `“${text}” could be ${text.replace(",", ".")} or ${text.replace(",", "")}. Type one of these.` };
  }
  const value = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  if (!Number.isFinite(value)) {
    return { problem: `“${text}” is not a number. Type it without a unit or a thousands separator.` };
  }
  if (!input.levels.length && input.codes.includes(value)) {
    return { problem: `In training, ${text} meant unknown. Enter the measured value.` };
  }
  if (value < 0 && !input.signed) return { problem: "No training value was negative. Check the sign." };
  if (input.yes_or_no && value !== 0 && value !== 1) return { problem: "Enter 1 for yes or 0 for no." };
  if (isImpossible(input, value)) return { problem: farOutside(input) };
  return { value };
}

// The twins of predictor/limits.py.
const isImpossible = ({ limits }, value) => Boolean(limits) && (value < limits.least || value > limits.most);
const held = ({ limits }, value) => (limits ? Math.min(Math.max(value, limits.floor), limits.cap) : value);
const farOutside = ({ range }) => `Far outside the training range, ${range}. Check the value and its unit.`;

/** `typed(index)` is an input's text. Gives by input the values as entered and as held to the limits, and each problem. */
function readPatient(inputs, model, typed) {
  const entered = [];
  const values = [];
  const problems = [];
  for (const index of model.needs) {
    const input = inputs[index];
    if (input.derived) {
      const { operation, of, edges } = input.derived;
      if (of.some((source) => values[source] === undefined)) continue;
      const value = OPERATIONS[operation](of.map((source) => values[source]), edges);
      if (Number.isFinite(value) && !isImpossible(input, value)) entered[index] = value;
      else problems.push(undefinedResult(inputs, input, value));
    } else {
      const { value, problem } = readEntry(input, typed(index));
      if (problem) problems.push({ index, problem });
      else entered[index] = value;
    }
    if (entered[index] !== undefined) values[index] = held(input, entered[index]);
  }
  return { entered, values, problems };
}

function undefinedResult(inputs, { label, derived }, value) {
  const reasons = { ratio: "would be a division by zero", log: "needs a value above zero" };
  let index = derived.of.at(-1);
  while (inputs[index].derived) index = inputs[index].derived.of[0];
  const reason = Number.isFinite(value) ? "would be far outside the training range" : reasons[derived.operation];
  return { index, problem: `${label} ${reason ?? "is too large to compute"}. Check this value.` };
}

/** Where the model has to go beyond what it was trained on. */
function cautionsFor(inputs, model, entered, values) {
  return model.needs.flatMap((index) => {
    const { low, high, range, levels } = inputs[index];
    const coding = model.codings.find(({ input }) => input === index);
    if (coding?.unseen.includes(values[index])) {
      const caution = `No training patient had “${levels[values[index]]}”, so it counts as “${levels[coding.fill]}”.`;
      return [{ index, caution }];
    }
    if (entered[index] !== values[index]) {
      const limit = String(Number(values[index].toPrecision(4))).replace("-", "−");
      return [{ index, caution: `Outside the training range, ${range}: it counts as ${limit}.` }];
    }
    const slack = RANGE_TOLERANCE * (high - low);
    const outside = range && (values[index] < low - slack || values[index] > high + slack);
    return outside ? [{ index, caution: `Outside the training range, ${range}: the risk is an extrapolation.` }] : [];
  });
}
