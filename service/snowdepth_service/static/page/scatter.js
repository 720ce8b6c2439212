// Estimates against measurements, with the same range on both axes.
import { chart, extent } from "./chart.js";
import { element, shape } from "./dom.js";
import { count } from "./numbers.js";

const MOST_POINTS = 3000;

/** Each of `points` has `measured`, `estimated` and `status`. `quantity` ends in its unit. */
export function scatter(points, quantity) {
  const ends = extent(points.flatMap(({ measured, estimated }) => [measured, estimated]));
  const margin = 0.04 * (ends.high - ends.low) || 0.1;
  const [low, high] = [ends.low - margin, ends.high + margin];
  const stride = Math.ceil(points.length / MOST_POINTS);
  const drawn = points.filter((_, index) => index % stride === 0);
  const frame = {
    kind: "scatter",
    label: `Estimated against measured ${quantity}`,
    height: 300,
    across: { low, high, title: `measured ${quantity}` },
    up: { low, high, title: `estimated ${quantity}` },
  };
  const r = drawn.length > 300 ? 1.5 : 3.5;
  return element(
    "figure",
    {},
    chart(frame, (x, y) => [
      drawn.map(({ measured, estimated, status }) =>
        shape("circle", { class: status, cx: x(measured), cy: y(estimated), r }),
      ),
      shape("line", { class: "equal", x1: x(low), y1: y(low), x2: x(high), y2: y(high) }),
    ]),
    element(
      "figcaption",
      {},
      "On the dashed line, the two agree.",
      stride > 1 && ` These are ${count(drawn.length)} of the ${count(points.length)} rows.`,
    ),
  );
}
