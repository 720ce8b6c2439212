// A CSV file. The server reads it: once for JSON to summarise, and once for CSV to download.
import { Latest, predictPath, request, requestJson } from "./api.js";
import { byId, element, quiet, show, table, warning } from "./dom.js";
import { histogram } from "./histogram.js";
import { count } from "./numbers.js";

const MEANINGS = {
  ok: "like the training data",
  outside: "unlike the training data",
  missing: "a feature is empty",
  invalid: "a feature is impossible",
};
const summarising = new Latest();
const downloading = new Latest();
let card;
let file;

export function showUpload(chosen) {
  card = chosen;
  byId("needs").textContent =
    `It needs the columns ${card.features.map(({ name }) => name).join(", ")}.`;
  summarise();
}

const path = () => predictPath(card, byId("table-extrapolate").checked);

function summarise() {
  if (!file) return;
  downloading.cancel();
  byId("download").disabled = true;
  show(byId("download-status"));
  show(byId("outcome"), quiet(`Sending ${file.name}…`));
  summarising.run(
    (signal) => requestJson(path(), { signal, body: file, type: "text/csv" }),
    showOutcome,
    (error) => show(byId("outcome"), warning(element("b", {}, `${file.name}: `), error.message)),
  );
}

function showOutcome(answers) {
  const statuses = [answers.status].flat();
  const depths = [answers.snow_depth].flat().filter((depth) => depth !== null);
  const rows = Object.entries(MEANINGS).map(([status, meaning]) => [
    [status, element("small", {}, ` ${meaning}`)],
    count(statuses.filter((each) => each === status).length),
  ]);
  show(
    byId("outcome"),
    element(
      "h3",
      {},
      `${file.name}: a depth for ${count(depths.length)} of ${count(statuses.length)} rows`,
    ),
    depths.length > 0 && histogram(depths),
    table("Rows by status", ["Status", "Rows"], rows),
  );
  byId("download").disabled = false;
}

function save(result) {
  const name = `${file.name.replace(/\.[^.]*$/, "")}-${card.name}.csv`;
  const link = element("a", { href: URL.createObjectURL(result), download: name });
  link.click();
  // Some browsers read the blob only once the user has chosen where to save it.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
  show(byId("download-status"));
}

function take(files) {
  if (files.length > 1) return show(byId("download-status"), warning("Drop one file at a time."));
  file = files[0] ?? file;
  summarise();
}

byId("download").onclick = () => {
  show(byId("download-status"), quiet("Preparing the file…"));
  downloading.run(
    async (signal) =>
      (await request(path(), { signal, body: file, type: "text/csv", accept: "text/csv" })).blob(),
    save,
    (error) => show(byId("download-status"), warning(error.message)),
  );
};
byId("table-extrapolate").onchange = summarise;
byId("file").onchange = ({ target }) => {
  take(target.files);
  target.value = ""; // so that the same file can be chosen again after it is mended
};

// The whole page takes a drop: one that missed the box would make the browser leave for the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop" && card) {
      take(event.dataTransfer.files);
      byId("drop").scrollIntoView({ block: "nearest" });
    }
  });
}
