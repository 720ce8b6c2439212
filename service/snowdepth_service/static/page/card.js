// What to know about a model before using it.
import { byId, element, quiet, show, warning } from "./dom.js";
import { count, fixed, percent } from "./numbers.js";

const tile = (label, value) =>
  element("div", {}, element("dt", {}, label), element("dd", {}, value));

export function showCard(card) {
  const { scores, validation, data } = card;
  const about = `${card.family}, version ${card.version}, on ${count(data.rows)} rows of ${data.name}`;
  show(
    byId("card"),
    element(
      "div",
      { class: "summary" },
      element("div", {}, element("h2", {}, card.name), quiet(about)),
      element(
        "dl",
        { class: "tiles" },
        tile("held-out RMSE", `${fixed(scores.rmse, 3)} m`),
        tile("RMSE of the mean", `${fixed(validation.mean_baseline.rmse, 3)} m`),
        tile("held-out R²", fixed(scores.r2, 2)),
        tile("in the 90% interval", percent(validation.interval_coverage)),
      ),
    ),
    !card.beats_mean && warning("This model does not beat the mean."),
    card.scene.simulated && warning("Trained on simulated data."),
    Object.entries(card.damaged).map(([version, why]) =>
      warning(`${version} is not being served. ${why}`),
    ),
    [card.holds_for, ...card.notes].map((note) => element("p", { class: "note" }, note)),
  );
}
