// Requests to the service. Paths are relative, so the page works under a proxy's prefix.
import { askForKey, currentKey } from "./key.js";

const PATIENCE = 20; // seconds, for a request that carries no file

/** A card's own version, so that answers match the card even if another becomes current. */
export const referenceOf = (card) => `${card.name}@${card.version}`;

const escaped = (text) => encodeURIComponent(text).replaceAll("%40", "@");
export const cardPath = (reference) => `models/${escaped(reference)}`;
export const figurePath = (card, figure) =>
  `${cardPath(referenceOf(card))}/figures/${escaped(figure.file)}`;

/** Options that are false or empty are left out. */
export function withQuery(path, options) {
  const given = Object.entries(options).filter(([, value]) => value);
  const query = given.map(([name, value]) => `${name}=${escaped(value)}`).join("&");
  return query ? `${path}?${query}` : path;
}

export const predictPath = (card, options) =>
  withQuery("predict", { model: referenceOf(card), ...options });

// Unlike fetch, XMLHttpRequest tells how much of an upload has gone.
function send(path, headers, { signal, body, onProgress }) {
  const hasFile = body instanceof File || body instanceof FormData;
  const call = new XMLHttpRequest();
  let timer;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const fail = (message) => {
      reject(new Error(message));
      call.abort();
    };
    call.open(body ? "POST" : "GET", path);
    call.responseType = "blob";
    for (const [name, value] of Object.entries(headers)) call.setRequestHeader(name, value);
    if (onProgress) call.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    call.onload = () => resolve(call);
    call.onerror = () => {
      const orFile = hasFile ? ", or a file has changed since it was chosen" : "";
      fail(`The server cannot be reached${orFile}.`);
    };
    signal.addEventListener("abort", () => fail("Cancelled."));
    if (!hasFile) {
      timer = setTimeout(
        fail,
        1000 * PATIENCE,
        `The server did not answer in ${PATIENCE} seconds.`,
      );
    }
    call.send(body);
  }).finally(() => clearTimeout(timer));
}

function responseOf(call) {
  const lines = call.getAllResponseHeaders().matchAll(/^(.+?): (.*)$/gm);
  const headers = [...lines].map(([, name, value]) => [name, value]);
  return new Response(call.response, { status: call.status, headers });
}

/** The response to a GET, or to a POST of `body`. A refusal is thrown, in the server's words. */
export async function request(path, { type, accept = "application/json", ...options }) {
  for (;;) {
    const key = currentKey();
    const headers = { Accept: accept };
    if (type) headers["Content-Type"] = type;
    if (key) headers.Authorization = `Bearer ${key}`;
    const response = responseOf(await send(path, headers, options));
    if (response.ok) return response;
    if (response.status !== 401) {
      // A proxy's error page is not JSON.
      const { error, code, features } = await response.json().catch(() => ({}));
      const message = error ?? `The server answered with status ${response.status}.`;
      throw Object.assign(new Error(message), { code, features });
    }
    if (key === currentKey()) await askForKey();
  }
}

export const requestJson = async (path, options) => (await request(path, options)).json();
