// The API key: asked for when the server wants one, and kept for as long as the tab is open.
import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

let key = recall("key");
let asking = null;

export const currentKey = () => key;

/** Resolves once a key is entered. Requests that are refused together share one dialog. */
export function askForKey() {
  const dialog = byId("key-dialog");
  asking ??= new Promise((resolve, reject) => {
    byId("key-refused").hidden = key === null;
    byId("key").value = "";
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      key = byId("key").value.trim();
      dialog.close("entered");
      remember("key", key);
      document.dispatchEvent(new Event("keyentered"));
    };
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue === "entered") resolve();
      else reject(new Error("This server needs an API key."));
    };
    dialog.returnValue = "";
    dialog.showModal();
  });
  return asking;
}
