// How far each feature moved one depth from the model's typical depth, as bars.
import { element, quiet, shape, table } from "./dom.js";
import { fixed, signed } from "./numbers.js";

const MOST_BARS = 8;

export function effects(card, row) {
  const amounts = card.features
    .map(({ name }) => [name, row[`effect_${name}`]])
    .filter(([, metres]) => Number.isFinite(metres))
    .sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
  if (!amounts.length) return null;
  if (amounts.length > MOST_BARS) {
    const rest = amounts.splice(MOST_BARS - 1);
    amounts.push([`${rest.length} others`, rest.reduce((sum, [, metres]) => sum + metres, 0)]);
  }
  // No less than the centimetre that is shown, lest rounding noise fill the chart.
  const longest = Math.max(0.01, ...amounts.map(([, metres]) => Math.abs(metres)));
  return element(
    "div",
    { id: "effects" },
    table(
      "Effects",
      ["What moved it", "less | more snow", "m"],
      amounts.map(([name, metres]) => [name, bar(metres / longest), signed(metres, 2)]),
    ),
    quiet(
      `Added to a typical depth of ${fixed(row.typical_depth, 2)} m, these give the answer. `,
      "They tell what the model does, not what causes snow.",
    ),
  );
}

const bar = (share) =>
  shape(
    "svg",
    { viewBox: "-1 0 2 1", preserveAspectRatio: "none", "aria-hidden": true },
    shape("rect", {
      class: share < 0 ? "less" : "more",
      x: Math.min(share, 0),
      width: Math.abs(share),
      height: 1,
    }),
  );
