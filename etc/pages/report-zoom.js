// The span of time that all charts of a report show. Times are seconds on the workload's clock.
"use strict";

/**
 * What src/report/job_data.c says of the replay.
 * @typedef {object} Setting
 * @property {number} start
 * @property {number} end
 * @property {boolean} dated
 * @property {number} ahead how far the axis's clock is ahead at first
 * @property {[number, number][]} changes from when it is how far ahead
 * @property {number} cores
 * @property {string[]} fates
 * @property {number} submitted_fates how many of them are those of submitted jobs
 * @property {{key: string, waits: boolean, runs: boolean}[]} phases
 * @property {string[]} styles
 */

/** @typedef {{start: number, end: number, top: number, bottom: number}} View top and bottom are cores */

const TICK_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200];
const MOST_TICKS = 8;
const CURVE_POINTS = 480;
const CURVE_HEIGHT = 1000;
const LEAST_DRAG = 6;

/**
 * @param {string} packed JSON, compressed and in base 64
 * @returns {Promise<unknown>}
 */
function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * @param {Setting} setting
 * @param {number} time
 */
function aheadAt(setting, time) {
  return setting.changes.reduce((ahead, [from, then]) => from <= time ? then : ahead, setting.ahead);
}

/**
 * @param {Setting} setting
 * @param {number} time
 */
function timeText(setting, time) {
  return setting.dated ? dateText(time + aheadAt(setting, time)) : `${Number(time.toFixed(3))} s`;
}

/**
 * @param {boolean} dated
 * @param {number} local
 * @param {number} step
 */
function tickText(dated, local, step) {
  if (dated) {
    const text = dateText(local);
    return local % 86400 === 0 ? text.slice(step > 86400 * 20 ? 0 : 5, 10) : text.slice(11, step < 60 ? 19 : 16);
  }
  const parts = [`${Math.floor(local / 86400)}d`, `${Math.floor(local / 3600) % 24}h`,
    `${Math.floor(local / 60) % 60}m`, `${local % 60}s`];
  return parts.filter(part => part[0] !== "0").join(" ") || "0s";
}

/**
 * @param {Setting} setting
 * @param {View} view
 */
function timeTicks(setting, view) {
  const least = (view.end - view.start) / MOST_TICKS;
  const step = TICK_STEPS.find(each => each >= least) || 86400 * Math.ceil(least / 86400);
  const last = view.end + aheadAt(setting, view.end);
  const first = Math.ceil((view.start + aheadAt(setting, view.start)) / step) * step;
  const ticks = [];
  for (let local = first, i = 0; local <= last; local += step, i++) {
    const time = local - aheadAt(setting, local - aheadAt(setting, view.start));
    const x = percentage((time - view.start) / (view.end - view.start));
    ticks.push(svg("line", { class: "rule", x1: x, x2: x, y1: 0, y2: "100%" }),
      svg("text", { class: i % 3 ? "below wide" : "below", x, y: "100%", dy: 18 },
        tickText(setting.dated, local, step)));
  }
  return ticks;
}

/**
 * Means of the points between two shares of their length, as a path of steps.
 * @param {number[]} points
 * @param {number} from
 * @param {number} to
 */
function curvePath(points, from, to) {
  const [left, right] = [from * points.length, to * points.length];
  const group = Math.ceil((right - left) / CURVE_POINTS);
  /** @type {(index: number) => string} */
  const across = index => (CURVE_POINTS * (index - left) / (right - left)).toFixed(1);
  let path = "";
  for (let i = Math.floor(left); i < Math.min(right, points.length); i += group) {
    const some = points.slice(i, i + group);
    const y = Math.round(some.reduce((sum, point) => sum + point) / some.length);
    path += `${path ? "V" : `M${across(i)} `}${y}H${across(i + group)}`;
  }
  return { path, share: group / points.length };
}

class Zoom {
  /** @param {Setting} setting */
  constructor(setting) {
    this.setting = setting;
    /** @type {View} */
    this.whole = { start: setting.start, end: setting.end, top: 0, bottom: setting.cores };
    this.view = this.whole;
    /** @type {((view: View) => unknown)[]} */
    this.listeners = [];
    this.label = html("span", { class: "note", role: "status" }, "Or drag across a chart.");
    one("#utilisation").before(html("div", { id: "zoom", class: "controls", role: "group", "aria-label": "Zoom" },
      button("Zoom in", () => this.move(0, 0.5)), button("Zoom out", () => this.move(0, 2)),
      button("←", () => this.move(-0.5, 1), { "aria-label": "Earlier" }),
      button("→", () => this.move(0.5, 1), { "aria-label": "Later" }),
      button("All", () => this.show(this.whole)), this.label));
    all(".timed").forEach(figure => this.attach(figure));
  }

  /** @param {View} wanted */
  show(wanted) {
    const { whole } = this;
    const length = Math.min(Math.max(wanted.end - wanted.start, 1), whole.end - whole.start);
    const start = Math.max(Math.min(wanted.start, whole.end - length), whole.start);
    this.view = { start, end: start + length,
      top: Math.max(Math.floor(wanted.top), 0), bottom: Math.min(Math.ceil(wanted.bottom), whole.bottom) };
    this.label.textContent = `${duration(length)} from ${timeText(this.setting, start)}`;
    this.listeners.forEach(listener => listener(this.view));
  }

  /**
   * Zooming out also brings cores back.
   * @param {number} shift in lengths of the view
   * @param {number} factor
   */
  move(shift, factor) {
    const { start, end, top, bottom } = this.view;
    const middle = start + (0.5 + shift) * (end - start);
    const half = factor * (end - start) / 2;
    const more = Math.max(factor - 1, 0) * (bottom - top) / 2;
    this.show({ start: middle - half, end: middle + half, top: top - more, bottom: bottom + more });
  }

  /** @param {number} time */
  share(time) {
    return (time - this.whole.start) / (this.whole.end - this.whole.start);
  }

  /**
   * The time and the core under the pointer.
   * @param {Element} frame
   * @param {MouseEvent} event
   */
  under(frame, event) {
    const { start, end, top, bottom } = this.view;
    const { left, width, top: y, height } = frame.getBoundingClientRect();
    const across = Math.min(Math.max((event.clientX - left) / width, 0), 1);
    const down = Math.min(Math.max((event.clientY - y) / height, 0), 1);
    return { across, down, time: start + across * (end - start), core: top + down * (bottom - top),
      pixel: (end - start) / width, row: (bottom - top) / height };
  }

  /** @param {HTMLElement} figure */
  attach(figure) {
    const frame = one(".frame", figure);
    /** @type {Record<string, () => void>} */
    const keys = { "+": () => this.move(0, 0.5), "=": () => this.move(0, 0.5), "-": () => this.move(0, 2),
      ArrowLeft: () => this.move(-0.25, 1), ArrowRight: () => this.move(0.25, 1), 0: () => this.show(this.whole) };
    figure.classList.add("zooms");
    frame.setAttribute("tabindex", "0");
    frame.addEventListener("keydown", event => {
      if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    this.followDrags(frame, figure.classList.contains("tall"));
    this.listeners.push(view => one(".times", frame).replaceChildren(...timeTicks(this.setting, view)));
    all("[data-points]", frame).forEach(group => this.followCurve(figure, group));
  }

  /**
   * A press that goes nowhere becomes a "pick" event of the frame.
   * @param {HTMLElement} frame
   * @param {boolean} ofCores
   */
  followDrags(frame, ofCores) {
    const selection = svg("rect", { class: "selection" });
    /** @type {PointerEvent | null} */
    let press = null;
    /** @type {(first: PointerEvent, last: PointerEvent) => boolean} */
    const isTall = (first, last) => ofCores && Math.abs(last.clientY - first.clientY) > 4 * LEAST_DRAG;
    const release = () => {
      press = null;
      fill(selection, { width: 0 });
    };
    frame.append(selection);
    frame.addEventListener("pointerdown", event => {
      if (event.button !== 0) return;
      press = event;
      frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("pointermove", event => {
      if (!press) return;
      const [a, b] = [this.under(frame, press), this.under(frame, event)];
      const [y, height] = isTall(press, event) ? [Math.min(a.down, b.down), Math.abs(a.down - b.down)] : [0, 1];
      fill(selection, { x: percentage(Math.min(a.across, b.across)), y: percentage(y),
        width: percentage(Math.abs(a.across - b.across)), height: percentage(height) });
    });
    frame.addEventListener("pointercancel", release);
    frame.addEventListener("pointerup", event => {
      if (!press) return;
      const [a, b] = [this.under(frame, press), this.under(frame, event)];
      const cores = isTall(press, event) ? { top: Math.min(a.core, b.core), bottom: Math.max(a.core, b.core) } : {};
      if (Math.abs(event.clientX - press.clientX) < LEAST_DRAG) frame.dispatchEvent(new MouseEvent("pick", event));
      else this.show({ ...this.view, start: Math.min(a.time, b.time), end: Math.max(a.time, b.time), ...cores });
      release();
    });
  }

  /**
   * @param {HTMLElement} figure
   * @param {HTMLElement} group
   */
  followCurve(figure, group) {
    /** @type {Promise<unknown> | undefined} */
    let unpacked;
    this.listeners.push(async () => {
      unpacked = unpacked || unpack(group.dataset.points || "");
      const points = /** @type {number[]} */ (await unpacked);
      const { path, share } = curvePath(points, this.share(this.view.start), this.share(this.view.end));
      fill(one(".curve", group), { d: path });
      all(".area", group).forEach(area => fill(area, { d: `${path}V${CURVE_HEIGHT}H${path.slice(1).split(" ")[0]}z` }));
      one("figcaption", figure).textContent =
        `Each point is the mean over ${duration(share * (this.whole.end - this.whole.start))}.`;
    });
  }
}
