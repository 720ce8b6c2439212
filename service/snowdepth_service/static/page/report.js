// A model's scores, the statistics of its rows, and the figures that were stored with it.
import { figurePath, referenceOf, request } from "./api.js";
import { byId, element, quiet, show, table, warning } from "./dom.js";
import { count, fixed, measured, percent } from "./numbers.js";

const SCHEMES = {
  "spatial-blocks": "Spatial blocks",
  "consecutive-rows": "Consecutive rows",
  "held-out-table": "A held-out table",
};
const WIDE = 1000; // pixels: a picture with more across needs a row to itself

/** `signal` ends when another model is chosen. */
export function showReport(card, signal) {
  show(
    byId("report"),
    element("h2", {}, `How ${referenceOf(card)} was validated`),
    quiet(
      `All of this is from ${card.data.name}, the model's own table, and none from your files.`,
    ),
    element("div", { class: "columns" }, scores(card), statistics(card)),
    element(
      "div",
      { class: "gallery" },
      card.figures.map((figure) => picture(card, figure, signal)),
    ),
    card.data.credit && quiet(element("b", {}, "Data: "), card.data.credit),
  );
}

function scores({ scores: heldOut, validation }) {
  const rows = [
    [SCHEMES[validation.scheme], heldOut],
    ["Random split", validation.random_split],
    ["Always the mean", validation.mean_baseline],
  ]
    .filter(([, taken]) => taken)
    .map(([scheme, { rmse, r2, mape, mae, bias }]) => [
      scheme,
      fixed(rmse, 3),
      fixed(r2, 3),
      fixed(mape, 1),
      fixed(mae, 3),
      fixed(bias, 3),
    ]);
  return element(
    "div",
    { id: "scores" },
    element("h3", {}, "Scores"),
    table("Scores", ["Validation", "RMSE (m)", "R²", "MAPE (%)", "MAE (m)", "Bias (m)"], rows),
    quiet(`Validation: ${validation.description}.`),
    validation.random_split &&
      quiet(
        validation.random_split.rmse < heldOut.rmse
          ? "The random split flatters the model, as it puts neighbouring rows on both sides."
          : "The random split puts neighbouring rows on both sides, but scores no better here.",
      ),
    quiet(
      `Held-out intervals are ${fixed(validation.interval_width, 2)} m wide on average, `,
      `and hold ${percent(validation.interval_coverage)} of the depths. `,
      `${percent(validation.outside_share)} of held-out rows were unlike the training data, `,
      "and would be withheld.",
    ),
  );
}

function statistics({ features, target, data }) {
  const rows = [...features, target].map((column) => [
    [column.name, column.unit && element("small", {}, ` (${column.unit})`)],
    ...[column.mean, column.std, column.min, column.quartiles[1], column.max].map((value) =>
      measured(value, column),
    ),
  ]);
  const dropped = Object.entries(data.dropped).filter(([, left]) => left);
  return element(
    "div",
    {},
    element("h3", {}, "Summary statistics"),
    table("Summary statistics", ["Column", "Mean", "Std", "Min", "Median", "Max"], rows),
    dropped.length > 0 &&
      quiet(`Rows left out: ${dropped.map(([why, left]) => `${count(left)} ${why}`).join("; ")}.`),
  );
}

// An img element cannot send the API key, so the picture is fetched and shown from a blob.
function picture(card, figure, signal) {
  const place = element("div", { class: "scrolls" });
  const frame = element(
    "figure",
    {},
    element("h3", {}, figure.title),
    place,
    element("figcaption", {}, figure.caption),
  );
  request(figurePath(card, figure), { signal, accept: "image/*" })
    .then(async (response) => {
      const image = element("img", {
        src: URL.createObjectURL(await response.blob()),
        alt: figure.title,
      });
      signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
      image.onload = () => frame.classList.toggle("wide", image.naturalWidth > WIDE);
      show(place, image);
    })
    .catch((error) => signal.aborted || show(place, warning(error.message)));
  return frame;
}
