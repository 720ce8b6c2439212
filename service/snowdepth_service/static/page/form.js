// One measurement: its depth or why it was withheld, from the chosen model and then from the rest.
import { predictPath, requestJson } from "./api.js";
import { clearComparison, compare } from "./comparison.js";
import { showCurl } from "./curl.js";
import { byId, element, note, quiet, warning } from "./dom.js";
import { effects } from "./effects.js";
import {
  exampleNames,
  fillExamples,
  markFaults,
  namesBeyondRange,
  readValues,
  showFields,
} from "./fields.js";
import { fixed } from "./numbers.js";
import { Task } from "./task.js";
import { forFields } from "./wording.js";

const asking = new Task(byId("answer"));
const extrapolates = () => byId("row-extrapolate").checked;
let card;
let models;

export function showForm(chosen, all) {
  [card, models] = [chosen, all];
  showFields(card);
  refresh();
}

/** An answer is taken away as soon as it no longer belongs to what the form shows. */
function edited() {
  asking.clear();
  clearComparison();
  markFaults();
  const { body, faults } = readValues(card.features.map(({ name }) => name));
  const path = predictPath(card, { explain: true, extrapolate: extrapolates() });
  showCurl(faults.size ? null : { path, body });
  return { path, body, faults };
}

const steps = ({ path, body }) => [
  ({ signal }) => requestJson(path, { signal, body, type: "application/json" }),
  answer,
  refusal,
];

/** Answers whatever can be answered, and makes no complaint about fields that are still empty. */
function refresh() {
  const question = edited();
  if (question.faults.size) compare(card, models, extrapolates());
  else asking.run(...steps(question));
}

function submit() {
  const question = edited();
  const { faults } = question;
  const [job, ...outcomes] = steps(question);
  const complain = () => {
    throw Object.assign(new Error([...faults.values()].join(" ")), {
      features: [...faults.keys()],
    });
  };
  asking.runInView(faults.size ? complain : job, ...outcomes);
}

function refusal({ message, features }) {
  markFaults(features);
  return warning(forFields(message));
}

function answer(row) {
  const { snow_depth: depth, lower, upper, status, reason } = row;
  const isOutside = status === "outside";
  const isWithheld = depth === null;
  const examples = exampleNames();
  if (isOutside) markFaults(namesBeyondRange());
  compare(card, models, extrapolates(), row);
  return [
    !isWithheld &&
      element(
        "p",
        { class: "depth" },
        element("strong", {}, `${fixed(depth, 2)} m`),
        element("span", {}, ` 90% interval ${fixed(lower, 2)} to ${fixed(upper, 2)} m`),
      ),
    examples.length > 0 && note(`This uses example values, not yours, for ${examples.join(", ")}.`),
    isOutside &&
      warning(
        element(
          "b",
          {},
          isWithheld ? "Withheld: " : "Extrapolated, so the interval may not hold: ",
        ),
        reason,
      ),
    isWithheld && !extrapolates() && quiet("Tick Extrapolate to get a number anyway."),
    !isWithheld && effects(card, row),
  ];
}

byId("fields").oninput = edited;
byId("row-extrapolate").onchange = refresh;
byId("use-example").onclick = () => {
  fillExamples();
  submit();
};
byId("row").onsubmit = (event) => {
  event.preventDefault();
  submit();
};
