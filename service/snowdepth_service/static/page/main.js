// Choosing a model, and handing its card to each part of the page.
import { Latest, cardPath, requestJson } from "./api.js";
import { showCard } from "./card.js";
import { byId, element, show, warning } from "./dom.js";
import { showForm } from "./form.js";
import { showReport } from "./report.js";
import { showUpload } from "./upload.js";

const loading = new Latest();
const option = (value) => element("option", { value }, String(value));

function complain(error, retry) {
  const button = element("button", { type: "button" }, "Try again");
  button.onclick = retry;
  byId("chosen").hidden = true;
  show(byId("trouble"), warning(error.message), button);
}

function choose(reference) {
  // Until the new card is here, the form would ask the old model under the new one's name.
  byId("chosen").inert = true;
  loading.run(
    (signal) => requestJson(cardPath(reference), { signal }),
    (card, signal) => {
      history.replaceState(null, "", `?${new URLSearchParams({ model: reference })}`);
      document.title = `${card.name}: snowdepth`;
      show(byId("version"), card.versions.map(option));
      byId("version").value = card.version;
      show(byId("trouble"));
      showCard(card);
      showForm(card);
      showUpload(card);
      showReport(card, signal);
      Object.assign(byId("chosen"), { hidden: false, inert: false });
    },
    (error) => complain(error, () => choose(byId("model").value)),
  );
}

function start() {
  loading.run(
    (signal) => requestJson("models", { signal }),
    (listing) => {
      const names = listing.models.map((model) => model.name);
      if (!names.length) throw new Error("The server has no usable model.");
      const linked = new URLSearchParams(location.search).get("model");
      const reference =
        [linked, listing.default].find((each) => names.includes(each?.split("@")[0])) ?? names[0];
      show(byId("model"), names.map(option));
      byId("model").value = reference.split("@")[0];
      byId("choice").hidden = false;
      choose(reference);
    },
    (error) => complain(error, start),
  );
}

byId("model").onchange = () => choose(byId("model").value);
byId("version").onchange = () => choose(`${byId("model").value}@${byId("version").value}`);
start();
