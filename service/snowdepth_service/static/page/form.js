// One measurement: a field for each feature, and the depth or why it was withheld.
import { Latest, predictPath, requestJson } from "./api.js";
import { showCurl } from "./curl.js";
import { byId, element, quiet, show, warning } from "./dom.js";
import { fixed, range } from "./numbers.js";

const asking = new Latest();
let card;
let inputs = [];

export function showForm(chosen) {
  // What was typed carries over to the next model, so that models can be compared.
  const typed = new Map(
    inputs.flatMap((input, index) =>
      input.value === input.defaultValue ? [] : [[card.features[index].name, input.value]],
    ),
  );
  card = chosen;
  show(byId("fields"), card.features.map(field));
  inputs = [...byId("fields").querySelectorAll("input")];
  card.features.forEach(({ name }, index) => {
    if (typed.has(name)) inputs[index].value = typed.get(name);
  });
  edited();
}

// A number field would turn a typed "0,85" into 85, and a phone's decimal keypad has no minus.
function field(feature, index) {
  const [id, hint] = [`feature-${index}`, `range-${index}`];
  return element(
    "div",
    {},
    element(
      "label",
      { for: id },
      feature.name,
      feature.unit && element("small", {}, ` (${feature.unit})`),
    ),
    element("input", {
      id,
      value: card.example[feature.name],
      spellcheck: false,
      "aria-describedby": hint,
    }),
    element("small", { id: hint }, `trained on ${range(feature)}`),
  );
}

/** Anything but a plain number goes as it was typed, for the server to read or to explain. */
function valueOf(input) {
  const text = input.value.trim().replace("−", "-");
  if (!text) return null;
  return /^[-+.\de]+$/i.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}

function question() {
  // Spaced as people write it, which also lets the curl command wrap between features.
  const members = card.features.map(
    ({ name }, index) => `${JSON.stringify(name)}: ${JSON.stringify(valueOf(inputs[index]))}`,
  );
  return {
    path: predictPath(card, byId("row-extrapolate").checked),
    body: `{${members.join(", ")}}`,
  };
}

function markFaults(names = []) {
  card.features.forEach(({ name }, index) =>
    inputs[index].setAttribute("aria-invalid", names.includes(name)),
  );
}

/** An answer is taken away as soon as it no longer belongs to what the form shows. */
function edited() {
  asking.cancel();
  markFaults();
  show(byId("answer"));
  const { path, body } = question();
  showCurl(path, body);
}

function showAnswer({ snow_depth: depth, lower, upper, status }) {
  const values = inputs.map(valueOf);
  const beyond = card.features.filter(({ min, max }, at) => values[at] < min || values[at] > max);
  let reason = beyond.map((each) => `It saw ${each.name} only from ${range(each)}.`).join(" ");
  // Only the server knows the value of text such as "0,85".
  if (!reason && values.every(Number.isFinite)) {
    reason = "Each value is within its training range, but not this combination of them.";
  }
  const isOutside = status === "outside";
  const isWithheld = depth === null;
  if (isOutside) markFaults(beyond.map(({ name }) => name));
  show(
    byId("answer"),
    !isWithheld &&
      element(
        "p",
        { class: "depth" },
        element("strong", {}, `${fixed(depth, 2)} m`),
        element("span", {}, ` 90% interval ${fixed(lower, 2)} to ${fixed(upper, 2)} m`),
      ),
    isOutside &&
      warning(
        element(
          "b",
          {},
          isWithheld ? "Withheld: " : "Extrapolated, so the interval may not hold: ",
        ),
        `this is unlike anything the model was validated on. ${reason}`,
      ),
    isWithheld &&
      !byId("row-extrapolate").checked &&
      quiet("Tick Extrapolate to get a number anyway."),
  );
}

byId("row").oninput = edited;
byId("row").onsubmit = (event) => {
  event.preventDefault();
  edited();
  const { path, body } = question();
  asking.run(
    (signal) => requestJson(path, { signal, body, type: "application/json" }),
    showAnswer,
    (error) => {
      markFaults(error.features);
      show(byId("answer"), warning(error.message));
    },
  );
};
