// A table of stations and phase, which /change answers by physics and with no model.
import { requestJson, withQuery } from "./api.js";
import { byId, element, note, quiet, table, warning } from "./dom.js";
import { acceptFile, csvDownload, fileRefusal, stemOf } from "./files.js";
import { count, fixed, readNumber } from "./numbers.js";
import { scatter } from "./scatter.js";
import { Task } from "./task.js";
import { forControls } from "./wording.js";

const MOST_ROWS = 20;
const retrieving = new Task(byId("changes"));
const millimetres = (metres) => (Number.isFinite(metres) ? fixed(1000 * metres, 1) : "-");
let file;

function wavelength() {
  const text = byId("wavelength").value.trim();
  try {
    // As text, so that a zero is sent for the server to refuse.
    return text && String(readNumber(text));
  } catch (error) {
    throw new Error(`The wavelength ${error.message}`);
  }
}

function retrieve() {
  if (!file) return;
  retrieving.runInView(
    async (options) => {
      const settings = { wavelength: wavelength() };
      const upload = { ...options, body: file, type: "text/csv" };
      const reply = await requestJson(withQuery("change", { ...settings, observed: true }), upload);
      return { path: withQuery("change", settings), reply };
    },
    outcome,
    (error) => fileRefusal(file, error),
  );
}

function outcome({ path, reply }) {
  const { skill, notes, swe_change: changes, observed } = reply;
  const answered = changes.filter((change) => change !== null).length;
  const points = changes.flatMap((change, at) =>
    change !== null && observed[at] !== null
      ? [{ measured: 1000 * observed[at], estimated: 1000 * change, status: "ok" }]
      : [],
  );
  const rows = changes
    .slice(0, MOST_ROWS)
    .map((change, at) => [
      [at + 1, reply.station?.[at] && element("small", {}, ` ${reply.station[at]}`)],
      change === null ? `withheld: ${reply.reason[at]}` : millimetres(change),
      change === null ? "-" : `${millimetres(reply.lower[at])} to ${millimetres(reply.upper[at])}`,
      millimetres(observed[at]),
    ]);
  const headings = ["Row", "Change (mm)", "90% interval (mm)", "Measured (mm)"];
  return [
    element(
      "h3",
      {},
      `${file.name}: a change for ${count(answered)} of ${count(changes.length)} rows`,
    ),
    notes.map((text) =>
      (text === skill.summary && skill.verdict !== "radar_better" ? warning : note)(
        forControls(text),
      ),
    ),
    csvDownload(path, file, `${stemOf(file)}-change.csv`),
    element(
      "div",
      { class: "columns" },
      element(
        "div",
        {},
        table("Change in SWE", headings, rows),
        changes.length > MOST_ROWS && quiet(`These are the first ${MOST_ROWS} rows.`),
        quiet("A station is answered from the others of its pair. The download is in metres."),
      ),
      points.length > 0 && scatter(points, "change (mm)"),
    ),
  ];
}

byId("wavelength").onchange = retrieve;
acceptFile("stations", retrieving, (given) => {
  file = given;
  retrieve();
});
