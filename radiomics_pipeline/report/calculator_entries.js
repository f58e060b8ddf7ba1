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
  if (value < 0 && !input.signed) return { problem: "No training value was negative. Check the sign." };
  if (input.yes_or_no && value !== 0 && value !== 1) return { problem: "Enter 1 for yes or 0 for no." };
  return { value };
}

/** `typed(index)` is an input's text. Gives the values by input, and each problem with the input to correct. */
function readPatient(inputs, model, typed) {
  const values = [];
  const problems = [];
  for (const index of model.needs) {
    const input = inputs[index];
    if (input.derived) {
      const { operation, of, edges } = input.derived;
      if (of.some((source) => values[source] === undefined)) continue;
      const value = OPERATIONS[operation](of.map((source) => values[source]), edges);
      if (Number.isFinite(value)) values[index] = value;
      else problems.push(undefinedResult(inputs, input));
    } else {
      const { value, problem } = readEntry(input, typed(index));
      if (problem) problems.push({ index, problem });
      else values[index] = value;
    }
  }
  return { values, problems };
}

function undefinedResult(inputs, { label, derived }) {
  const reasons = { ratio: "would be a division by zero", log: "needs a value above zero" };
  let index = derived.of.at(-1);
  while (inputs[index].derived) index = inputs[index].derived.of[0];
  return { index, problem: `${label} ${reasons[derived.operation] ?? "is too large to compute"}. Check this value.` };
}

/** Where the model has to go beyond what it was trained on. */
function cautionsFor(inputs, model, values) {
  return model.needs.flatMap((index) => {
    const { low, high, range, levels } = inputs[index];
    const coding = model.codings.find(({ input }) => input === index);
    if (coding?.unseen.includes(values[index])) {
      const caution = `No training patient had “${levels[values[index]]}”, so it counts as “${levels[coding.fill]}”.`;
      return [{ index, caution }];
    }
    const slack = RANGE_TOLERANCE * (high - low);
    const outside = range && (values[index] < low - slack || values[index] > high + slack);
    return outside ? [{ index, caution: `Outside the training range, ${range}: the risk is an extrapolation.` }] : [];
  });
}
