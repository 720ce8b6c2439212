// A scene's layers or product, and its map. One upload brings the summary, the picture and the COG.
import { referenceOf, request, withQuery } from "./api.js";
import { button, byId, element, note, quiet, show, warning } from "./dom.js";
import { acceptFiles, save, stemOf } from "./files.js";
import { count } from "./numbers.js";
import { statusTable } from "./statuses.js";
import { Task } from "./task.js";
import { forControls } from "./wording.js";

const mapping = new Task(byId("map"));
// By file name, the file and the field that it is sent as.
const parts = new Map();
const isProduct = (file) => /\.(h5|zip)$/i.test(file.name);
let card;
// Whether the user has allowed these files although they are from another interferogram.
let transfer = false;

export function showScene(chosen) {
  card = chosen;
  const sources = new Map(
    card.derived.map(({ layer, kind, metres }) => [`${layer}_${kind}_${metres}m`, layer]),
  );
  const layers = [...new Set(card.features.map(({ name }) => sources.get(name) ?? name))];
  byId("layers-needed").textContent = `It needs the layers ${layers.join(", ")}.`;
  show(
    byId("layer-names"),
    layers.map((value) => element("option", { value })),
  );
  showParts();
}

/** A map is taken away as soon as it no longer belongs to the files and the model. */
function showParts() {
  transfer = false;
  mapping.clear();
  byId("make-map").disabled = !parts.size;
  show(byId("layers"), [...parts.values()].map(partLine));
}

function partLine(part) {
  const { name } = part.file;
  const layer = element("input", {
    value: part.field,
    list: "layer-names",
    spellcheck: false,
    required: true,
    "aria-label": `Layer in ${name}`,
  });
  layer.oninput = () => {
    part.field = layer.value.trim();
    mapping.clear();
  };
  const remove = () => {
    parts.delete(name);
    showParts();
  };
  return element(
    "li",
    {},
    element("span", {}, name),
    isProduct(part.file) ? element("small", {}, "a product") : layer,
    button("Remove", remove, { "aria-label": `Remove ${name}` }),
  );
}

function mapAnyway() {
  transfer = true;
  makeMap();
}

function makeMap() {
  const body = new FormData();
  for (const { field, file } of parts.values()) body.append(field, file);
  const extrapolate = byId("map-extrapolate").checked;
  const path = withQuery("map", { model: referenceOf(card), extrapolate, transfer });
  mapping.runInView(
    async (options) => {
      const response = await request(path, { ...options, body, accept: "multipart/form-data" });
      const reply = await response.formData();
      // A part is text, or a file if it has a file name.
      const summary = await new Response(reply.get("summary")).json();
      const image = element("img", {
        src: URL.createObjectURL(reply.get("picture")),
        alt: "The map of snow depth, with its legend and statuses",
      });
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      return { summary, image, map: reply.get("map"), extrapolate };
    },
    outcome,
    (error) => [
      warning(forControls(error.message)),
      error.code === "missing_features" &&
        byId("layers").querySelector("input") &&
        quiet("If a file above holds such a layer, type the layer's name beside it."),
      error.code === "other_interferogram" && button("Map it anyway", mapAnyway),
    ],
  );
}

function outcome({ summary: { model, version, pixels, notes }, image, map, extrapolate }) {
  const all = Object.values(pixels).reduce((sum, each) => sum + each);
  const download = () => save(map, `snow_depth-${model}.tif`);
  const isDoubtful = transfer || pixels.outside > all / 10;
  return [
    element("h3", {}, `${model}@${version}: ${count(pixels.ok)} of ${count(all)} pixels are ok`),
    extrapolate &&
      pixels.outside > 0 &&
      warning(`Extrapolated: ${count(pixels.outside)} pixels, whose depths may be far off.`),
    notes.map((text) => (isDoubtful ? warning : note)(forControls(text))),
    element(
      "div",
      { class: "actions" },
      button("Download the GeoTIFF", download, { class: "primary" }),
    ),
    element("figure", {}, element("div", { class: "scrolls" }, image)),
    statusTable("Pixels", pixels),
  ];
}

byId("map-extrapolate").onchange = () => byId("map").hasChildNodes() && makeMap();
byId("scene-form").onsubmit = (event) => {
  event.preventDefault();
  makeMap();
};
acceptFiles("scene", (files) => {
  for (const file of files) {
    parts.set(file.name, { file, field: isProduct(file) ? "product" : stemOf(file) });
  }
  showParts();
});
