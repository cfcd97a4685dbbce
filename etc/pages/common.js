// What the report and the live page share. A page's scripts are joined into one, and so have one
// scope. Text only ever enters a page as text nodes, never as markup.
"use strict";

const SVG = "http://www.w3.org/2000/svg";

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/**
 * An element that must be there.
 * @param {string} selector
 * @param {ParentNode} within
 */
function one(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {HTMLElement} */ (found);
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {Attributes} attributes
 */
function button(label, act, attributes = {}) {
  const made = html("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", act);
  return made;
}

/**
 * A heading that begins with ">" is over numbers, and one with "<" over text that may be long.
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
function table(headings, rows) {
  const styles = headings.map(heading => heading[0] === ">" ? "number" : heading[0] === "<" ? "long" : "");
  const head = headings.map((heading, i) => html("th", { class: styles[i] }, heading.slice(styles[i] ? 1 : 0)));
  const body = rows.map(row => html("tr", {}, ...row.map((cell, i) => html("td", { class: styles[i] }, cell))));
  return html("div", { class: "scrolls", tabindex: 0 },
    html("table", {}, html("thead", {}, html("tr", {}, ...head)), html("tbody", {}, ...body)));
}

/** @param {string} id */
function jobLink(id) {
  return html("a", { href: `#job=${encodeURIComponent(id)}` }, id);
}

/**
 * Opens the job that the address names, or null for none, now and whenever a link is followed.
 * @param {(id: string | null) => unknown} open
 */
function followJobLinks(open) {
  const follow = () => open(new URLSearchParams(location.hash.slice(1)).get("job"));
  window.addEventListener("hashchange", follow);
  // A link to the job that is open changes no address.
  document.addEventListener("click", event => {
    if (event.target instanceof HTMLAnchorElement && event.target.hash === location.hash) follow();
  });
  follow();
}

/** @param {number} share */
function percentage(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * As the commands print it.
 * @param {number} seconds
 */
function duration(seconds) {
  const whole = Math.round(seconds);
  /** @type {(unit: number, modulus: number) => string} */
  const part = (unit, modulus) => String(Math.floor(whole / unit) % modulus).padStart(2, "0");
  if (whole >= 86400) return `${Math.floor(whole / 86400)}d ${part(3600, 24)}h`;
  if (whole >= 3600) return `${Math.floor(whole / 3600)}h ${part(60, 60)}m`;
  if (whole >= 60) return `${Math.floor(whole / 60)}m ${part(1, 60)}s`;
  return seconds > 0 && seconds < 1 ? `${Math.max(Math.round(1000 * seconds), 1)}ms` : `${whole}s`;
}

/**
 * @param {number} local a wall clock's reading, in seconds since 1970
 */
function dateText(local) {
  const date = new Date(1000 * local);
  return isNaN(date.getTime()) ? "" : date.toISOString().replace("T", " ").slice(0, -5);
}

/** Buttons that turn the pages of a list. */
class Pager {
  /**
   * @param {number} size
   * @param {() => unknown} turned
   */
  constructor(size, turned) {
    this.size = size;
    this.offset = 0;
    this.total = 0;
    /** @type {(step: number) => void} */
    const turn = step => {
      if (this.offset + step < 0 || this.offset + step >= this.total) return;
      this.offset += step;
      turned();
    };
    this.previous = button("Previous", () => turn(-this.size));
    this.next = button("Next", () => turn(this.size));
    this.place = html("span", { class: "note" });
    this.element = html("div", { class: "controls pager" }, this.previous, this.next, this.place);
  }

  /** @param {number} total */
  show(total) {
    const last = Math.min(this.offset + this.size, total);
    this.total = total;
    // A button that is really disabled would drop the keyboard's focus.
    fill(this.previous, { "aria-disabled": String(this.offset === 0) });
    fill(this.next, { "aria-disabled": String(last === total) });
    this.previous.hidden = this.next.hidden = total <= this.size && this.offset === 0;
    this.place.textContent = total ? `${count(this.offset + 1)} to ${count(last)} of ${count(total)}` : "None.";
  }
}
