// The form's request as a command for a POSIX shell.
import { byId } from "./dom.js";
import { currentKey } from "./key.js";

// Nothing is special between single quotes, and a single quote is written outside them.
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

let shown = null;

/** `question` has a path and a body, or is null while the form cannot be sent. */
export function showCurl(question) {
  shown = question;
  byId("command").hidden = !question;
  if (!question) return;
  const lines = [
    `curl ${quoted(new URL(question.path, location.href).href)}`,
    currentKey() && '-H "Authorization: Bearer $SNOWDEPTH_API_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(question.body)}`,
  ];
  byId("curl").textContent = lines.filter(Boolean).join(" \\\n  ");
  byId("set-key").hidden = !currentKey();
  byId("copied").textContent = "";
}

document.addEventListener("keyentered", () => showCurl(shown));

byId("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(byId("curl").textContent);
    byId("copied").textContent = "Copied";
  } catch {
    // Over plain HTTP, away from localhost, a page has no clipboard object.
    getSelection().selectAllChildren(byId("curl"));
    byId("copied").textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
  }
};
