// Choosing a model, and handing its card to each part of the page. The address holds the choice.
import { cardPath, requestJson, withQuery } from "./api.js";
import { showCard } from "./card.js";
import { button, byId, element, show, warning } from "./dom.js";
import { showForm } from "./form.js";
import { showReport } from "./report.js";
import { showScene } from "./scene.js";
import "./stations.js";
import { Task } from "./task.js";
import { showUpload } from "./upload.js";

const loading = new Task(byId("trouble"));
const option = (value) => element("option", { value }, String(value));
let loaded;

function setModelParts(properties) {
  for (const id of ["chosen", "report"]) Object.assign(byId(id), properties);
}

async function fetchChoice({ signal }) {
  const listing = await requestJson("models", { signal });
  const names = listing.models.map((model) => model.name);
  if (!names.length) throw new Error("The server has no usable model.");
  const linked = new URLSearchParams(location.search).get("model");
  const reference = linked || (names.includes(listing.default) ? listing.default : names[0]);
  signal.throwIfAborted();
  show(byId("model"), names.map(option));
  byId("model").value = reference.split("@")[0];
  byId("choice").hidden = false;
  return { models: listing.models, card: await requestJson(cardPath(reference), { signal }) };
}

function showChoice({ card, models }, signal) {
  document.title = `${card.name}: snowdepth`;
  show(byId("version"), card.versions.map(option));
  byId("version").value = card.version;
  byId("version").disabled = false;
  setModelParts({ hidden: false, inert: false });
  showCard(card, models);
  showForm(card, models);
  showUpload(card);
  showScene(card);
  showReport(card, signal);
}

function complain(error) {
  setModelParts({ hidden: true });
  byId("model").value = ""; // so that the same model can be chosen, in its current version
  show(byId("version"));
  byId("version").disabled = true;
  return [warning(error.message), button("Try again", load)];
}

function load() {
  loaded = location.search;
  // Until the new card is here, the form would ask the old model under the new one's name.
  setModelParts({ inert: true });
  loading.run(fetchChoice, showChoice, complain);
}

function choose(model) {
  history.pushState(null, "", withQuery("", { model }));
  load();
}

byId("model").onchange = () => choose(byId("model").value);
byId("version").onchange = () => choose(`${byId("model").value}@${byId("version").value}`);
// A link within the page is a step in the history too, and must not take the answers away.
addEventListener("popstate", () => location.search !== loaded && load());
load();
