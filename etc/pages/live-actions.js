// What a user can do on the live page: open a job and change it, submit a script, and move the clock.
"use strict";

/** @typedef {{text: string, warnings: string}} Printed what a command said */
/** @typedef {{path: string, text: string, cut: boolean} | null} Stream */

/** @param {string} selector */
function field(selector) {
  return /** @type {HTMLInputElement} */ (one(selector));
}

/**
 * Makes a task run once at a time. If it is asked for meanwhile, it runs once more afterwards.
 * @param {() => Promise<void>} task
 */
function oneAtATime(task) {
  const state = { running: false, wanted: false };
  return async () => {
    state.wanted = true;
    if (state.running) return;
    for (state.running = true; state.wanted;) {
      state.wanted = false;
      await task();
    }
    state.running = false;
  };
}

/**
 * Runs a command, and has the page look at the system again. A refusal is put in the element.
 * @param {string} action
 * @param {Record<string, string>} parameters
 * @param {HTMLElement} result
 */
async function perform(action, parameters, result) {
  try {
    const printed = /** @type {Printed} */ (await call(action, parameters));
    result.replaceChildren(printed.warnings);
    return printed;
  } catch (error) {
    result.replaceChildren(html("p", { class: "caution" }, messageOf(error)));
    return null;
  } finally {
    refresh();
  }
}

class JobCard {
  constructor() {
    this.card = one("#job");
    /** @type {string | null} */
    this.id = null;
    this.explained = ""; // the state of things that the explanation is of
    this.explain = oneAtATime(() => this.fetchExplanation());
    for (const action of ["hold", "release", "delete"]) {
      one(`#${action}`).addEventListener("click", () => this.change(action));
    }
    one("#again").addEventListener("click", () => this.explain());
    one("#close").addEventListener("click", () => {
      history.replaceState(null, "", location.search);
      this.open(null);
      one("#jobs input").focus();
    });
  }

  forgetExplanation() {
    this.explained = "";
  }

  /** @param {string | null} id */
  open(id) {
    if (id !== this.id) {
      this.id = id;
      this.forgetExplanation();
      one("h3", this.card).textContent = `Job ${id}`;
      one("#delete").textContent = "Delete";
      one("#job-result").replaceChildren();
      one("#explanation").replaceChildren(html("p", { class: "note" }, "Asking…"));
      show(one("#output"), null, () => []);
    }
    this.card.hidden = id === null;
    this.card.focus();
    refresh();
  }

  /**
   * Deleting takes a second press.
   * @param {string} action
   */
  async change(action) {
    const asks = action === "delete" && one("#delete").textContent === "Delete";
    one("#delete").textContent = asks ? "Really delete" : "Delete";
    if (asks) return;
    this.card.focus();
    one("#job-result").replaceChildren();
    await perform(action, { job: this.id || "" }, one("#job-result"));
  }

  async fetchExplanation() {
    const { id } = this;
    const content = await call("explain", { job: id || "" }).then(
      printed => drawExplanation(/** @type {Printed} */ (printed).text),
      error => [html("p", { class: "note" }, messageOf(error))]);
    if (id === this.id) one("#explanation").replaceChildren(...content);
  }

  /** @param {View} view */
  async showOutput(view) {
    const { id } = this;
    const readable = view.execute && view.job && view.job.own;
    const streams = /** @type {Record<string, Stream>} */ (readable ? await call("output", { job: id || "" }) : {});
    const files = Object.entries(streams).flatMap(([name, stream]) => stream ? [{ name, ...stream }] : []);
    const absence = !view.job ? "" : !view.execute ? "This system simulates scripts, so there is no output." :
      readable ? "It has no output here." : "Only its owner may read its output.";
    if (id !== this.id) return;
    show(one("#output"), [files, absence], () => files.length ? files.flatMap(file => [
      html("h4", {}, `${file.cut ? "The end of its" : "Its"} ${file.name}, in ${file.path}`),
      html("pre", { class: "stream", tabindex: 0, "data-key": file.name }, file.text || "(empty)"),
    ]) : [html("p", { class: "note" }, absence)]);
  }

  /**
   * An explanation costs the server a forecast, so it is asked for only when the job or a manual clock has changed.
   * @param {View} view
   */
  async follow(view) {
    const { job, clock } = view;
    const state = job && job.changeable ? job.state : "C";
    const things = JSON.stringify([job, clock.mode === "manual" && clock.time]);
    field("#hold").disabled = !job || job.held || !"QHW".includes(state);
    field("#release").disabled = !job || !job.held || state === "C";
    field("#delete").disabled = state === "C";
    if (things !== this.explained) this.explain();
    this.explained = things;
    await this.showOutput(view);
  }
}

/** A script can be submitted once the user has seen where it would land. */
function offerToSubmit() {
  const [script, options, file, send] = ["#script", "#options", "#file", "#send"].map(field);
  const placement = one("#placement");
  const draft = () => ({ script: script.value, options: options.value });
  const forget = () => {
    send.disabled = true;
    placement.replaceChildren();
  };
  [script, options].forEach(input => input.addEventListener("input", forget));
  file.addEventListener("change", async () => {
    if (file.files && file.files.length) script.value = await file.files[0].text();
    forget();
  });
  one("#preview").addEventListener("click", async () => {
    const asked = draft();
    send.disabled = true;
    placement.replaceChildren(html("p", { class: "note" }, "Asking…"));
    const printed = await perform("preview", asked, placement);
    if (JSON.stringify(asked) !== JSON.stringify(draft())) {
      forget();
    } else if (printed) {
      placement.append(...drawExplanation(printed.text));
      send.disabled = false;
    }
  });
  send.addEventListener("click", async () => {
    one("#preview").focus();
    forget();
    const printed = await perform("submit", draft(), placement);
    if (printed) placement.append(html("p", {}, "Submitted ", jobLink(printed.text.trim())));
  });
}

function offerToMoveTheClock() {
  one("#clock").addEventListener("submit", event => {
    event.preventDefault();
    perform("advance", { time: field("#interval").value.trim() }, one("#clock-result"));
  });
  one("#drain").addEventListener("click", () => perform("drain", {}, one("#clock-result")));
}
