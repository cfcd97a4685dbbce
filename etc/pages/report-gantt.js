// Redraws the Gantt chart for the view, and finds the job under the pointer.
"use strict";

/** @typedef {{job: Job, start: number, end: number, first: number, size: number, style: number}} Box */

const BOX_UNITS = 10000;
const MOST_BOXES = 40000;
const OUTLINED_BOXES = 4000;
const OUTLINED_CORES = 256;

/**
 * @param {Job} job
 * @returns {Box[]}
 */
function boxesOf(job) {
  const boxes = [];
  for (const { start, end, fields } of job.phases.filter(phase => phase.runs)) {
    for (let i = 5, past = 0; i < fields.length; i += 2) {
      boxes.push({ job, start, end, first: past + fields[i], size: fields[i + 1], style: fields[4] });
      past += fields[i] + fields[i + 1];
    }
  }
  return boxes;
}

/**
 * However small a box is, it shows.
 * @param {Box[]} boxes
 * @param {View} view
 */
function boxPath(boxes, view) {
  /** @type {(share: number) => number} */
  const units = share => Math.round(BOX_UNITS * Math.min(Math.max(share, -0.1), 1.1));
  return boxes.map(box => {
    const [left, right] = [box.start, box.end].map(time => units((time - view.start) / (view.end - view.start)));
    const [top, bottom] = [box.first, box.first + box.size].map(core => units((core - view.top) / (view.bottom - view.top)));
    return `M${left} ${top}H${Math.max(right, left + 10)}V${Math.max(bottom, top + 2)}H${left}z`;
  }).join("");
}

class Gantt {
  /**
   * @param {Zoom} zoom
   * @param {Job[] | null} jobs null unless they are all there, with their cores
   */
  constructor(zoom, jobs) {
    this.zoom = zoom;
    this.frame = one("#gantt .frame");
    this.boxes = jobs && jobs.flatMap(boxesOf);
    /** @type {Job[]} */
    this.chosen = [];
    this.labels = [...one(".cores", this.frame).childNodes];
    this.canvases = all(".canvas", this.frame).map(canvas => (
      { canvas, size: (canvas.getAttribute("viewBox") || "").split(" ").slice(2).map(Number) }));
    this.layer = svg("svg", { class: "canvas", viewBox: `0 0 ${BOX_UNITS} ${BOX_UNITS}`, preserveAspectRatio: "none" });
    one(".cores", this.frame).before(this.layer);
    zoom.listeners.push(() => this.draw());
    this.frame.addEventListener("pick", event => this.pick(/** @type {MouseEvent} */ (event)));
    if (jobs) one("#gantt .note").append(" Drag over it to zoom, and click a box for its job.");
  }

  draw() {
    const { view, whole, setting } = this.zoom;
    const allCores = view.top === 0 && view.bottom === whole.bottom;
    const visible = (this.boxes || []).filter(box => box.end >= view.start && box.start <= view.end &&
      box.first + box.size > view.top && box.first < view.bottom);
    const exact = this.boxes !== null && visible.length <= MOST_BOXES;
    const [left, right] = [this.zoom.share(view.start), this.zoom.share(view.end)];
    for (const { canvas, size: [width, height] } of this.canvases) {
      fill(canvas, { viewBox: [width * left, height * view.top / whole.bottom, width * (right - left),
        height * (view.bottom - view.top) / whole.bottom].join(" ") });
    }
    all("#gantt .whole").forEach(node => node.toggleAttribute("hidden", exact));
    one("#gantt .boxes").hidden = !exact && all("#gantt .cells").length > 0;
    this.layer.classList.toggle("dense", visible.length > OUTLINED_BOXES || view.bottom - view.top > OUTLINED_CORES);
    this.layer.replaceChildren(
      ...(exact ? setting.styles : []).map((style, i) => svg("path",
        { class: `box ${style}`, d: boxPath(visible.filter(box => box.style === i), view) })),
      svg("path", { class: "chosen", d: boxPath(this.chosen.flatMap(boxesOf), view) }));
    one(".cores", this.frame).replaceChildren(...allCores ? this.labels : [view.top, view.bottom - 1].map(
      core => svg("text", { class: "left", x: -6, y: percentage((core + 0.5 - view.top) / (view.bottom - view.top)) },
        count(core))));
  }

  /**
   * Opens the nearest job within a few pixels.
   * @param {MouseEvent} event
   */
  pick(event) {
    const { time, core, pixel, row } = this.zoom.under(this.frame, event);
    let least = 4;
    let id = null;
    for (const box of this.boxes || []) {
      const distance = Math.max((box.start - time) / pixel, (time - box.end) / pixel,
        (box.first - core) / row, (core - box.first - box.size) / row);
      if (distance < least) [least, id] = [distance, box.job.id];
    }
    if (id !== null) jobLink(id).click();
  }

  /** @param {Job[]} jobs */
  choose(jobs) {
    if (jobs.length + this.chosen.length === 0) return;
    this.chosen = jobs;
    this.draw();
  }

  /** @param {Job} job */
  locate(job) {
    const boxes = boxesOf(job);
    const { end } = boxes[boxes.length - 1];
    const top = boxes.reduce((least, box) => Math.min(least, box.first), Infinity);
    const bottom = boxes.reduce((most, box) => Math.max(most, box.first + box.size), 0);
    const [margin, cores] = [(end - job.begin) / 10, Math.max(bottom - top, 64)];
    this.zoom.show({ start: job.begin - margin, end: end + margin, top: top - cores, bottom: bottom + cores });
    this.frame.scrollIntoView({ block: "center" });
    this.frame.focus({ preventScroll: true });
  }
}
