// The axes that the page's charts share, as SVG.
import { shape } from "./dom.js";

const [WIDTH, LEFT, RIGHT, TOP, BELOW] = [400, 58, 386, 10, 42];

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

/** Without the noise that sums of steps leave in the last digits. */
export const tidy = (number) =>
  number.toLocaleString("en-US", { maximumSignificantDigits: 8, useGrouping: false });

export const extent = (numbers) => ({
  low: numbers.reduce((least, number) => Math.min(least, number)),
  high: numbers.reduce((most, number) => Math.max(most, number)),
});

function ticks({ low, high, leastStep = 0 }) {
  const step = roundStep(Math.max((high - low) / 6, leastStep));
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

const text = (words, attributes) =>
  shape("text", { "text-anchor": "middle", ...attributes }, words);

/** `across` and `up` have `low`, `high` and `title`. `marks(x, y)` draws, given their scales. */
export function chart({ kind, label, height, across, up }, marks) {
  const bottom = height - BELOW;
  const x = (value) => LEFT + ((value - across.low) / (across.high - across.low)) * (RIGHT - LEFT);
  const y = (value) => bottom - ((value - up.low) / (up.high - up.low)) * (bottom - TOP);
  return shape(
    "svg",
    { class: `chart ${kind}`, viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": label },
    ticks(up).map((value) => [
      shape("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
      text(tidy(value), { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }),
    ]),
    ticks(across).map((value) => [
      shape("line", { x1: x(value), x2: x(value), y1: bottom, y2: bottom + 5 }),
      text(tidy(value), { x: x(value), y: bottom + 18 }),
    ]),
    marks(x, y),
    text(across.title, { x: (LEFT + RIGHT) / 2, y: height - 5 }),
    text(up.title, { transform: `translate(10 ${(TOP + bottom) / 2}) rotate(-90)` }),
  );
}
