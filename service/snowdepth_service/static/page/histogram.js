// A histogram of depths, with those that were extrapolated in a colour of their own.
import { chart, extent, roundStep, tidy } from "./chart.js";
import { shape } from "./dom.js";
import { count } from "./numbers.js";

function countBins(rows) {
  const { low, high } = extent(rows.map(({ depth }) => depth));
  const step = roundStep(Math.max((high - low) / 40, high * 1e-6, 0.01));
  // The nudge keeps a depth such as 0.3 out of the bin below, although 0.3 / 0.1 < 3.
  const binOf = (depth) => Math.floor(depth / step + 1e-9);
  const margin = Math.max(Math.ceil((10 - binOf(high) + binOf(low)) / 2), 0);
  const first = Math.max(binOf(low) - margin, 0);
  const bins = Array.from({ length: binOf(high) + margin - first + 1 }, (_, index) => ({
    from: (first + index) * step,
    to: (first + index + 1) * step,
    ok: 0,
    outside: 0,
  }));
  for (const { depth, status } of rows) bins[binOf(depth) - first][status] += 1;
  return bins;
}

/** Each of `rows` has a `depth` and a `status`. */
export function histogram(rows) {
  const bins = countBins(rows);
  const [low, high] = [bins[0].from, bins.at(-1).to];
  const tallest = Math.max(...bins.map(({ ok, outside }) => ok + outside));
  const frame = {
    kind: "histogram",
    label: `Histogram of ${count(rows.length)} depths between ${tidy(low)} and ${tidy(high)} m`,
    height: 210,
    across: { low, high, title: "predicted snow depth (m)" },
    up: { low: 0, high: tallest, leastStep: 1, title: "rows" },
  };
  return chart(frame, (x, y) => {
    const bar = (bin, status, base) => {
      const { from, to, [status]: size } = bin;
      const height = Math.max(y(0) - y(size), 1);
      return (
        size > 0 &&
        shape(
          "rect",
          {
            class: status,
            x: x(from),
            y: y(base) - height,
            width: 0.9 * (x(to) - x(from)),
            height,
          },
          shape("title", {}, `${tidy(from)} to ${tidy(to)} m: ${count(size)}`),
        )
      );
    };
    return bins.map((bin) => [bar(bin, "ok", 0), bar(bin, "outside", bin.ok)]);
  });
}
