// A histogram of depths, as SVG.
import { shape } from "./dom.js";
import { count } from "./numbers.js";

const [WIDTH, HEIGHT] = [400, 210];
const [LEFT, RIGHT, TOP, BOTTOM] = [58, 386, 10, 168];

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

function countBins(depths) {
  const low = depths.reduce((least, depth) => Math.min(least, depth));
  const high = depths.reduce((most, depth) => Math.max(most, depth));
  const step = roundStep(Math.max((high - low) / 40, high * 1e-6, 0.01));
  // The nudge keeps a depth such as 0.3 out of the bin below, although 0.3 / 0.1 < 3.
  const binOf = (depth) => Math.floor(depth / step + 1e-9);
  const margin = Math.max(Math.ceil((10 - binOf(high) + binOf(low)) / 2), 0);
  const first = Math.max(binOf(low) - margin, 0);
  const counts = new Array(binOf(high) + margin - first + 1).fill(0);
  for (const depth of depths) counts[binOf(depth) - first] += 1;
  return { first, step, counts };
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

export function histogram(depths) {
  const { first, step, counts } = countBins(depths);
  const [low, high, tallest] = [first * step, (first + counts.length) * step, Math.max(...counts)];
  const x = (depth) => LEFT + ((depth - low) / (high - low)) * (RIGHT - LEFT);
  const y = (rows) => BOTTOM - (rows / tallest) * (BOTTOM - TOP);
  const metres = (depth) => String(Number(depth.toPrecision(8)));
  const text = (words, attributes) =>
    shape("text", { "text-anchor": "middle", ...attributes }, words);
  const bar = (rows, index) => {
    const from = low + index * step;
    const height = Math.max(BOTTOM - y(rows), 1);
    return (
      rows > 0 &&
      shape(
        "rect",
        { x: x(from), y: BOTTOM - height, width: 0.9 * (x(from + step) - x(from)), height },
        shape("title", {}, `${metres(from)} to ${metres(from + step)} m: ${count(rows)}`),
      )
    );
  };
  const label = `Histogram of ${count(depths.length)} depths between ${metres(low)} and ${metres(high)} m`;
  return shape(
    "svg",
    { class: "histogram", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ticks(0, tallest, roundStep(Math.max(tallest / 4, 1))).flatMap((rows) => [
      shape("line", { x1: LEFT, x2: RIGHT, y1: y(rows), y2: y(rows) }),
      text(rows.toLocaleString("en-US", { notation: "compact" }), {
        x: LEFT - 5,
        y: y(rows) + 4,
        "text-anchor": "end",
      }),
    ]),
    counts.map(bar),
    ticks(low, high, roundStep((high - low) / 6)).flatMap((depth) => [
      shape("line", { x1: x(depth), x2: x(depth), y1: BOTTOM, y2: BOTTOM + 5 }),
      text(metres(depth), { x: x(depth), y: BOTTOM + 18 }),
    ]),
    text("predicted snow depth (m)", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 5 }),
    text("rows", { transform: `translate(10 ${(TOP + BOTTOM) / 2}) rotate(-90)` }),
  );
}
