// How many rows or pixels have each status.
import { element, table } from "./dom.js";
import { count } from "./numbers.js";

const MEANINGS = {
  ok: "like the training data",
  outside: "unlike the training data",
  missing: "a feature is empty",
  invalid: "a feature is impossible",
};

export const statusTable = (things, counts) =>
  table(
    `${things} by status`,
    ["Status", things],
    Object.entries(MEANINGS).map(([status, meaning]) => [
      [status, element("small", {}, ` ${meaning}`)],
      count(counts[status] ?? 0),
    ]),
  );
