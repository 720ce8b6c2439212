// Requests to the service. Paths are relative, so the page works under a proxy's prefix.
import { askForKey, currentKey } from "./key.js";

/** A card's own version, so that answers match the card even if another becomes current. */
export const referenceOf = (card) => `${card.name}@${card.version}`;

const escaped = (text) => encodeURIComponent(text).replaceAll("%40", "@");
export const cardPath = (reference) => `models/${escaped(reference)}`;
export const figurePath = (card, figure) =>
  `${cardPath(referenceOf(card))}/figures/${escaped(figure.file)}`;
export const predictPath = (card, extrapolate) =>
  `predict?model=${escaped(referenceOf(card))}${extrapolate ? "&extrapolate=true" : ""}`;

/** The response to a GET, or to a POST of `body`. A refusal is thrown, in the server's words. */
export async function request(path, { signal, body, type, accept = "application/json" }) {
  for (;;) {
    const key = currentKey();
    const headers = { Accept: accept };
    if (type) headers["Content-Type"] = type;
    if (key) headers.Authorization = `Bearer ${key}`;
    const response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers,
      body,
      signal,
    }).catch(() => {
      const orFile = body instanceof File ? ", or the file has changed since it was chosen" : "";
      throw new Error(`The server cannot be reached${orFile}.`);
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      // A proxy's error page is not JSON.
      const refusal = await response.json().catch(() => ({}));
      const message = refusal.error ?? `The server answered with status ${response.status}.`;
      throw Object.assign(new Error(message), { features: refusal.features });
    }
    if (key === currentKey()) await askForKey();
  }
}

export const requestJson = async (path, options) => (await request(path, options)).json();

/** Runs one job at a time, so that a slow answer can never overwrite a newer one. */
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  /** `done` gets what `job(signal)` gives, or `failed` its error, unless it has been overtaken. */
  async run(job, done, failed) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      const result = await job(signal);
      if (!signal.aborted) done(result, signal);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  }
}
