// From what was typed in one field to a number. A category is its position in `levels`, and NaN is "not done".

const NOT_DONE = "not done";
const LIMIT_AND_NUMBER = /^([<>]=?|[≤≥≦≧]|[小大]于(?:等于)?)?\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,3})?)\s*(.*)$/i;

/** The neighbouring float, above for a side of 1 and below for −1. */
function nextAfter(value, side) {
  if (value === 0) return side * Number.MIN_VALUE;
  const bits = new BigInt64Array(Float64Array.of(value).buffer);
  bits[0] += BigInt(side * Math.sign(value));
  return new Float64Array(bits.buffer)[0];
}

/** The twin of tables/cells/values.py. Gives {value, side}, where side is −1 for <0.5 and 1 for >1000, or {problem}. */
function parseNumber(text, unit) {
  const [, limit, digits, rest] = LIMIT_AND_NUMBER.exec(text.replace(/^[↑↓]+\s*|\s*[↑↓]+$/g, "")) ?? [];
  const value = Number(digits?.replace(",", "."));
  if (!Number.isFinite(value) || (rest && rest !== unit)) {
    return { problem: `“${text}” is not a number. Type it without a unit or a thousands separator.` };
  }
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(digits)) {
    return { problem: `“${digits}” could be ${digits.replace(",", ".")} or ${digits.replace(",", "")}. Type one of these.` };
  }
  return { value, side: !limit ? 0 : "<≤≦小".includes(limit[0]) ? -1 : 1 };
}

/** Gives {value}, perhaps with a `limit` as it was typed or a `caution`, or else {problem}. */
function readEntry(input, typed, { edges, unknown }) {
  // Only full-width forms are folded: folding everything would turn 10² into 102.
  const text = typed.replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC")).replace("−", "-").trim();
  if (!text) {
    const action = input.choices.length ? "Choose one" : "Enter a number";
    return { problem: input.required ? `${action}.` : `${action}, or mark it as not done.`, empty: true };
  }
  if (text === NOT_DONE || unknown.includes(text.toLowerCase().replace(/\s/g, ""))) {
    return input.required ? { problem: "This comes from the scan, and the model cannot do without it." } : { value: NaN };
  }
  if (input.choices.length) return { value: Number(text) };
  const { value, side, problem } = parseNumber(text, input.unit);
  if (problem) return { problem };
  if (!side && input.codes.includes(value)) return { value: NaN, caution: `${text} is a code for unknown.` };
  if (!side && input.doubtful.includes(value)) {
    return { problem: `${text} may be a code for unknown. Check it, or mark it as not done.` };
  }
  if (value > 0 && value < input.fractions_below && !text.includes("%")) {
    return { problem: `“${text}” looks like a fraction of 1. Type the percentage, with its per cent sign.` };
  }
  if (value < 0 && !input.signed && !input.limits) return { problem: "No training value was negative. Check the sign." };
  // As in tables/cells/numbers.py, >5 must fall above a threshold or a band that begins at 5.
  return { value: side && edges.includes(value) ? nextAfter(value, side) : value, limit: side ? text : undefined };
}
