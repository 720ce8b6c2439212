// The API key: asked for when the server wants one, and kept for as long as the tab is open.
import { byId } from "./dom.js";

// Several servers may share an origin behind one proxy.
const STORED_AS = `snowdepth key for ${location.pathname}`;
let key = null;
let asking = null;

try {
  key = sessionStorage.getItem(STORED_AS);
} catch {
  // A browser that blocks storage asks again after a reload.
}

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
      try {
        sessionStorage.setItem(STORED_AS, key);
      } catch {
        // As above.
      }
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
