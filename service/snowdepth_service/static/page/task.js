// Work that the user waits for, and the place on the page where its wait and its result show.
import { button, element, show, warning } from "./dom.js";
import { percent } from "./numbers.js";

/** Runs one job at a time, so that a slow answer can never overwrite a newer one. */
export class Task {
  #controller = new AbortController();
  #place;

  constructor(place) {
    this.#place = place;
  }

  /** Stops the job, and puts `children` in the place of whatever it showed. */
  clear(...children) {
    this.#controller.abort();
    show(this.#place, ...children);
  }

  /**
   * `job` gets the options for its requests. Unless it has been overtaken, `done` gets its result
   * or `failed` its error, and what they return is shown. Resolves to whether either was called.
   */
  async run(job, done, failed = (error) => warning(error.message)) {
    const words = element("span", { class: "quiet" }, "Waiting for the server…");
    const bar = element("progress", { "aria-label": "Progress" });
    const cancel = button("Cancel", () => this.clear(failed(new Error("Cancelled."))));
    this.clear(element("div", { class: "actions waiting" }, bar, words, cancel));
    const { signal } = (this.#controller = new AbortController());
    const onProgress = (sent) => {
      words.textContent = sent < 1 ? `Sent ${percent(sent)}` : "Sent. Waiting for the server…";
      if (sent < 1) bar.value = sent;
      else bar.removeAttribute("value");
    };
    try {
      const result = await job({ signal, onProgress });
      if (!signal.aborted) show(this.#place, done(result, signal));
    } catch (error) {
      if (!signal.aborted) show(this.#place, failed(error));
    }
    return !signal.aborted;
  }

  /** As `run`, for a job that the user has just asked for: its wait and result come into view. */
  async runInView(...steps) {
    const reveal = () => this.#place.scrollIntoView({ block: "nearest" });
    const running = this.run(...steps);
    reveal();
    if (await running) reveal();
  }
}
