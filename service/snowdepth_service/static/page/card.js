// What to know about a model before using it.
import { byId, element, note, quiet, show, tiles, warning } from "./dom.js";
import { count, fixed, percent } from "./numbers.js";

export function showCard(card, models) {
  const { scores, validation, data } = card;
  const about = `${card.family}, version ${card.version}, on ${count(data.rows)} rows of ${data.name}`;
  show(
    byId("card"),
    element("h2", {}, card.name),
    element(
      "p",
      { id: "scope", class: "note" },
      element("b", {}, card.holds_for),
      " For another place or date, train your own with ",
      element("code", {}, "snowdepth train your-table.csv"),
      ".",
    ),
    !card.beats_mean && warning("This model does not beat the mean."),
    card.scene.simulated && warning("Trained on simulated data."),
    Object.entries(card.damaged).map(([version, why]) =>
      warning(`${version} is not being served. ${why}`),
    ),
    tiles({
      "held-out RMSE": `${fixed(scores.rmse, 3)} m`,
      "RMSE of the mean": `${fixed(validation.mean_baseline.rmse, 3)} m`,
      "held-out R²": fixed(scores.r2, 2),
      "in the 90% interval": percent(validation.interval_coverage),
    }),
    quiet(
      `${about}.`,
      models.some((model) => model.data.sha256 !== data.sha256) &&
        " Some other models here were scored on different data, so do not rank it against those.",
    ),
    card.notes.map((text) => note(text)),
  );
}
