// The form's values, answered by every model that has all that it needs.
import { predictPath, referenceOf, requestJson } from "./api.js";
import { byId, element, quiet, table, warning } from "./dom.js";
import { readValues } from "./fields.js";
import { fixed } from "./numbers.js";
import { Task } from "./task.js";
import { forFields } from "./wording.js";

const comparing = new Task(byId("comparison"));
export const clearComparison = () => comparing.clear();

/** `answered` is the chosen model's answer, if it has one. */
export function compare(card, models, extrapolate, answered) {
  const isChosen = (model) => referenceOf(model) === referenceOf(card);
  const chosen = { ...card, features: card.features.map(({ name }) => name) };
  const all = [chosen, ...models.filter((model) => !isChosen(model))].map((model) => ({
    ...model,
    ...readValues(model.features),
  }));
  const fitting = all.filter(({ faults }) => !faults.size);
  if (all.length < 2 || !fitting.length) return;
  const ask = (model, signal) =>
    requestJson(predictPath(model, { extrapolate }), {
      signal,
      body: model.body,
      type: "application/json",
    }).catch((error) => ({ error }));
  comparing.run(
    ({ signal }) =>
      Promise.all(fitting.map((model) => (isChosen(model) ? answered : ask(model, signal)))),
    (answers) => [
      element("h3", {}, "Every model that fits these values"),
      table(
        "Models side by side",
        ["Model", "Depth (m)", "90% interval (m)", "Held-out RMSE (m)"],
        fitting.map((model, index) => [
          referenceOf(model),
          ...cells(answers[index]),
          [
            fixed(model.scores.rmse, 3),
            element("small", {}, ` on ${model.data.name}`),
            !model.beats_mean && caution("no skill"),
          ],
        ]),
      ),
      new Set(fitting.map(({ data }) => data.sha256)).size > 1 &&
        warning("These were scored on different data, so a lower RMSE need not be a better model."),
      [
        ...new Set(answers.map(({ error }) => error && `No answer: ${forFields(error.message)}`)),
      ].map((text) => text && quiet(text)),
      lacking(all.filter(({ faults }) => faults.size)),
    ],
  );
}

const caution = (text) => element("small", { class: "caution" }, ` ${text}`);

function cells({ error, snow_depth: depth, lower, upper, status }) {
  if (error || depth === null) return [error ? "no answer" : "withheld", "-"];
  return [
    [fixed(depth, 2), status === "outside" && caution("extrapolated")],
    `${fixed(lower, 2)} to ${fixed(upper, 2)}`,
  ];
}

function lacking(models) {
  const groups = Map.groupBy(models, ({ faults }) => [...faults.keys()].join(", "));
  return [...groups].map(([features, group]) =>
    quiet(
      `Not shown, as there is no value for ${features}: ${group.map(({ name }) => name).join(", ")}.`,
    ),
  );
}
