// A CSV file. The server reads it: for its depths, for their scores, and again to download them.
import { cardPath, predictPath, referenceOf, request, requestJson, withQuery } from "./api.js";
import { byId, element, quiet, tiles, warning } from "./dom.js";
import { acceptFile, csvDownload, fileRefusal, stemOf } from "./files.js";
import { histogram } from "./histogram.js";
import { count, fixed, percent, signed } from "./numbers.js";
import { scatter } from "./scatter.js";
import { statusTable } from "./statuses.js";
import { Task } from "./task.js";
import { forControls } from "./wording.js";

const summarising = new Task(byId("outcome"));
const settings = () => ({ extrapolate: byId("table-extrapolate").checked });
const refusal = (error) => fileRefusal(file, error);
const isExtrapolated = ({ status, depth }) => status === "outside" && depth !== null;
let card;
let file;

export function showUpload(chosen) {
  card = chosen;
  const names = card.features.map(({ name }) => name).join(", ");
  byId("needs").textContent = `It needs the columns ${names}. With snow_depth too, it is scored.`;
  if (file) summarising.run(send, outcome, refusal);
}

async function send(options) {
  const upload = { ...options, body: file, type: "text/csv" };
  const evaluate = `${cardPath(referenceOf(card))}/evaluate`;
  const response = await request(predictPath(card, settings()), upload);
  const answers = await response.json();
  const depths = [answers.snow_depth].flat();
  const rows = [answers.status].flat().map((status, index) => ({ status, depth: depths[index] }));
  // The server names the features at fault only in rows that it withholds.
  const strict = rows.some(isExtrapolated) ? await request(predictPath(card), upload) : response;
  return {
    rows,
    advice: decodeURIComponent(strict.headers.get("X-Withheld") ?? ""),
    evaluation: await requestJson(
      withQuery(evaluate, { ...settings(), observed: true }),
      upload,
    ).catch((error) => ({ error })),
  };
}

function outcome({ rows, advice, evaluation }) {
  const answered = rows.filter(({ depth }) => depth !== null);
  const extrapolated = rows.filter(isExtrapolated).length;
  const counts = {};
  for (const { status } of rows) counts[status] = (counts[status] ?? 0) + 1;
  return [
    element(
      "h3",
      {},
      `${file.name}: a depth for ${count(answered.length)} of ${count(rows.length)} rows`,
    ),
    extrapolated > 0 &&
      warning(
        element("b", {}, `Extrapolated, in orange: ${count(extrapolated)} of these depths. `),
        "Their rows are unlike the training data, so they and their intervals may be far off. ",
        `The model saw depths of ${fixed(card.target.min, 2)} to ${fixed(card.target.max, 2)} m.`,
      ),
    advice && warning(extrapolated > 0 && "Without Extrapolate: ", forControls(advice)),
    csvDownload(predictPath(card, settings()), file, `${stemOf(file)}-${card.name}.csv`),
    answered.length > 0 && [scores(evaluation, rows), histogram(answered)],
    statusTable("Rows", counts),
  ];
}

function scores({ error, scores, interval_coverage, training_ground, notes, observed }, rows) {
  if (error?.code === "missing_features") {
    return quiet("Not scored, as it has no column of measured depths, such as snow_depth.");
  }
  if (error) return warning(`Not scored. ${forControls(error.message)}`);
  if (!scores) return quiet("Not scored, as no row has both a measured and an estimated depth.");
  const points = rows
    .map(({ depth, status }, index) => ({ measured: observed[index], estimated: depth, status }))
    .filter(({ measured, estimated }) => measured !== null && estimated !== null);
  return element(
    "div",
    { id: "your-scores" },
    element("h3", {}, "Against your measured depths"),
    notes.map((text) => warning(forControls(text))),
    tiles({
      RMSE: `${fixed(scores.rmse, 3)} m`,
      bias: `${signed(scores.bias, 3)} m`,
      "in the 90% interval": percent(interval_coverage),
      "rows scored": count(scores.rows),
    }),
    training_ground &&
      quiet(`${count(training_ground.rows)} rows on the training ground are drawn but not scored.`),
    scatter(points, "depth (m)"),
  );
}

const summarise = () => file && summarising.runInView(send, outcome, refusal);

byId("table-extrapolate").onchange = summarise;
acceptFile("table", summarising, (given) => {
  file = given;
  summarise();
});
