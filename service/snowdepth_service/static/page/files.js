// Files in, by a drop or the chooser, and files out.
import { request } from "./api.js";
import { button, byId, element, warning } from "./dom.js";
import { Task } from "./task.js";
import { forControls } from "./wording.js";

const isScene = (file) => /\.(tiff?|h5|zip)$/i.test(file.name);
export const stemOf = (file) => file.name.replace(/\.[^.]*$/, "");
const takers = new Map();

/** `take` gets the files that are chosen in the section with this id, or dropped on it. */
export function acceptFiles(id, take) {
  takers.set(id, take);
  byId(id).querySelector("[type=file]").onchange = ({ target }) => {
    if (target.files.length) take([...target.files]);
    target.value = ""; // so that the same file can be chosen again after it is mended
  };
}

/** For a section that takes one file. Given several, `take` gets null and `task` says why. */
export function acceptFile(id, task, take) {
  acceptFiles(id, (files) => {
    take(files.length === 1 ? files[0] : null);
    if (files.length > 1) task.clear(warning("Drop one file at a time."));
  });
}

export const fileRefusal = (file, error) =>
  warning(element("b", {}, `${file.name}: `), forControls(error.message));

// The whole page takes a drop: one that missed a box would make the browser leave for the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const under = [...takers.keys()].find((id) => byId(id).contains(event.target));
    for (const id of takers.keys()) {
      byId(id).classList.toggle("over", id === under && type === "dragover");
    }
    const files = [...event.dataTransfer.files];
    if (type !== "drop" || !files.length) return;
    const id = files.some(isScene) ? "scene" : (under ?? "table");
    if (byId(id).closest("[hidden], [inert]")) return;
    byId(id).scrollIntoView({ block: "nearest" });
    takers.get(id)(files);
  });
}

export function save(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  // Some browsers read the blob only once the user has chosen where to save it.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}

/** A button that sends the table `body` to `path` again, and saves the reply as CSV. */
export function csvDownload(path, body, name) {
  const status = element("div");
  const downloading = new Task(status);
  const asCsv = { body, type: "text/csv", accept: "text/csv" };
  const download = () =>
    downloading.run(
      async (options) => (await request(path, { ...options, ...asCsv })).blob(),
      (blob) => save(blob, name),
    );
  return [
    element(
      "div",
      { class: "actions" },
      button("Download the result", download, { class: "primary" }),
    ),
    status,
  ];
}
