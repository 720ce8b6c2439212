// A field for each feature. What is typed belongs to the feature, so it outlasts any one model.
import { byId, element, show } from "./dom.js";
import { range, readNumber } from "./numbers.js";
import { recall, remember } from "./storage.js";

// By feature, the text and the unit; an empty unit is the feature's own.
const typed = new Map(recall("values") ?? []);
// Examples are the chosen model's alone, and are never stored.
const examples = new Map();
let fields = [];

const entryOf = (name) => examples.get(name) ?? typed.get(name) ?? { text: "", unit: "" };
export const exampleNames = () => [...examples.keys()];

export function showFields(card) {
  examples.clear();
  fields = card.features.map((feature, index) => field(card, feature, index));
  show(
    byId("fields"),
    fields.map(({ node }) => node),
  );
}

// A number field would turn a typed "0,85" into 85, and a phone's decimal keypad has no minus.
function field(card, feature, index) {
  const { name } = feature;
  const factors = new Map([["", 1], ...Object.entries(card.other_units[name])]);
  const hint = element("small", { id: `range-${index}` });
  const input = element("input", {
    id: `feature-${index}`,
    spellcheck: false,
    "aria-describedby": hint.id,
  });
  const units = element(
    "select",
    { "aria-label": `Unit of ${name}` },
    [...factors.keys()].map((value) => element("option", { value }, value || feature.unit)),
  );
  const hasChoice = factors.size > 1;
  const node = element(
    "div",
    {},
    element(
      "label",
      { for: input.id },
      name,
      !hasChoice && feature.unit && element("small", {}, ` (${feature.unit})`),
    ),
    element("div", { class: "entry" }, input, hasChoice && units),
    hint,
  );
  const describe = () => {
    const trained = `trained on ${range(feature, factors.get(units.value))}`;
    hint.textContent = examples.has(name) ? `example; ${trained}` : trained;
    node.classList.toggle("example", examples.has(name));
  };
  const refresh = () => {
    ({ text: input.value, unit: units.value } = entryOf(name));
    describe();
  };
  node.oninput = ({ target }) => {
    // An example is a number in the feature's own unit, and must not become the user's in another.
    if (examples.delete(name) && target === units) input.value = "";
    typed.set(name, { text: input.value, unit: units.value });
    remember("values", [...typed]);
    describe();
  };
  const fillExample = () => {
    if (input.value.trim()) return;
    examples.set(name, { text: String(card.example[name]), unit: "" });
    refresh();
  };
  const isBeyond = () => {
    const value = readNumber(input.value) * factors.get(units.value);
    return value < feature.min || value > feature.max;
  };
  refresh();
  return { name, node, input, fillExample, isBeyond };
}

export const fillExamples = () => fields.forEach((each) => each.fillExample());
export const namesBeyondRange = () =>
  fields.filter((each) => each.isBeyond()).map(({ name }) => name);

export function markFaults(names = []) {
  for (const { name, input } of fields) input.setAttribute("aria-invalid", names.includes(name));
}

/** These features as a JSON `body`, and by name the `faults` of those that have no number. */
export function readValues(names) {
  const [members, faults] = [[], new Map()];
  for (const name of names) {
    const { text, unit } = entryOf(name);
    try {
      members.push(`${JSON.stringify(unit ? `${name}_${unit}` : name)}: ${readNumber(text)}`);
    } catch (error) {
      faults.set(name, `${name} ${error.message}`);
    }
  }
  // Spaced as people write it, which also lets the curl command wrap between features.
  return { body: `{${members.join(", ")}}`, faults };
}
