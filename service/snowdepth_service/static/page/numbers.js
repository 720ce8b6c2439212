// Numbers are written as the API reads them, whatever the browser's language.

export const count = (rows) => rows.toLocaleString("en-US");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const fixed = (number, decimals) => number?.toFixed(decimals) ?? "-";
export const signed = (number, decimals) =>
  number.toLocaleString("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    signDisplay: "exceptZero",
    useGrouping: false,
  });

/** A value of a column, to three digits of the column's spread. */
export function measured(value, { std }) {
  if (std < 1e-4 || std >= 1e9) return String(Number(value.toPrecision(6)));
  return value.toFixed(Math.max(2 - Math.floor(Math.log10(std)), 0));
}

/** A column's training range, in a unit of which one is `factor` of its own. */
export const range = ({ min, max, std }, factor = 1) =>
  [min, max].map((end) => measured(end / factor, { std: std / factor })).join(" to ");

/** The number that was typed, with a decimal point or comma. Anything else is thrown. */
export function readNumber(typed) {
  const text = typed.trim().replace("−", "-");
  if (!text) throw new Error("needs a number.");
  const plain = text.replace(",", ".");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error(`could be ${text.replace(",", "")} or ${plain}. Type one of those.`);
  }
  if (!/^[-+.\de]+$/i.test(plain) || !Number.isFinite(Number(plain))) {
    throw new Error(`needs a number, not “${text}”.`);
  }
  return Number(plain);
}
