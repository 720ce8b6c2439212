// Numbers are written as the API reads them, whatever the browser's language.

export const count = (rows) => rows.toLocaleString("en-US");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const fixed = (number, decimals) => number?.toFixed(decimals) ?? "-";

/** A value of a column, to three digits of the column's spread. */
export function measured(value, { std }) {
  if (std < 1e-4 || std >= 1e9) return String(Number(value.toPrecision(6)));
  return value.toFixed(Math.max(2 - Math.floor(Math.log10(std)), 0));
}

export const range = (column) =>
  `${measured(column.min, column)} to ${measured(column.max, column)}`;
