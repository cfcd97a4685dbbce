// Saves a chart as an SVG file that needs no style sheet.
"use strict";

const SAVED_STYLES = ["display", "fill", "stroke", "stroke-width", "stroke-linejoin", "stroke-linecap",
  "opacity", "font-size", "font-family", "text-anchor", "dominant-baseline", "paint-order", "overflow",
  "vector-effect", "shape-rendering"];
const SAVED_MARGIN = 72;
const SAVED_LINE = 18;

/**
 * A copy that carries its own styles.
 * @param {Element} original
 */
function withStyles(original) {
  const copy = /** @type {Element} */ (original.cloneNode(true));
  const copies = [copy, ...all("*", copy)];
  [original, ...all("*", original)].forEach((node, i) => {
    const style = getComputedStyle(node);
    for (const name of SAVED_STYLES) copies[i].setAttribute(name, style.getPropertyValue(name));
    copies[i].removeAttribute("class");
    copies[i].removeAttribute("data-points");
  });
  return copy;
}

/**
 * @param {HTMLElement} figure
 * @param {string} title
 */
function chartFile(figure, title) {
  const frame = one(".frame", figure);
  const { width, height } = frame.getBoundingClientRect();
  const card = getComputedStyle(figure.closest("section") || figure);
  const keys = all(".legend > span", figure).filter(key => key.offsetWidth > 0);
  const top = SAVED_LINE * (keys.length + 2.5);
  const text = { fill: card.color, "font-family": "sans-serif", "font-size": 13 };
  const file = svg("svg", { width: width + 1.5 * SAVED_MARGIN, height: top + height + 2.5 * SAVED_LINE },
    svg("rect", { width: "100%", height: "100%", fill: card.backgroundColor }),
    svg("text", { ...text, x: SAVED_MARGIN, y: 1.2 * SAVED_LINE, "font-weight": "bold" }, title));
  keys.forEach((key, i) => {
    const { color, opacity } = getComputedStyle(one("i", key));
    const y = SAVED_LINE * (i + 2.3);
    const marker = key.querySelector("svg");
    const swatch = marker ? withStyles(marker) : svg("rect", { fill: color, opacity });
    file.append(fill(swatch, { x: SAVED_MARGIN, y: y - 10, width: 11, height: 11 }),
      svg("text", { ...text, x: SAVED_MARGIN + 17, y }, key.textContent || ""));
  });
  file.append(fill(withStyles(frame), { x: SAVED_MARGIN, y: top, width, height }));
  return new XMLSerializer().serializeToString(file);
}

/**
 * A comparison's bars, with each label and figure where the page has it.
 * @param {HTMLElement} figure
 * @param {string} title
 */
function barsFile(figure, title) {
  const rows = one(".estimates", figure);
  const whole = rows.getBoundingClientRect();
  const card = getComputedStyle(figure.closest("section") || figure);
  const text = { fill: card.color, "font-family": card.fontFamily, "font-size": 13 };
  const file = svg("svg", { width: whole.width + 2 * SAVED_LINE, height: whole.height + 3 * SAVED_LINE },
    svg("rect", { width: "100%", height: "100%", fill: card.backgroundColor }),
    svg("text", { ...text, x: SAVED_LINE, y: 1.2 * SAVED_LINE, "font-weight": "bold" }, title));
  for (const cell of all(":scope > div > *", rows)) {
    const { left, top, width, height } = cell.getBoundingClientRect();
    const [x, y] = [left - whole.left + SAVED_LINE, top - whole.top + 2 * SAVED_LINE];
    const label = cell.textContent || "";
    const wraps = height > 1.5 * SAVED_LINE ? { textLength: width, lengthAdjust: "spacingAndGlyphs" } : undefined;
    file.append(cell.matches("svg") ? fill(withStyles(cell), { x, y, width, height })
      : svg("text", { ...text, ...wraps, x, y: y + height / 2, "dominant-baseline": "central" }, label));
  }
  return new XMLSerializer().serializeToString(file);
}

/**
 * The heading of their section, and that of their case if there are several.
 * @param {HTMLElement} figure
 */
function barsTitle(figure) {
  const before = figure.previousElementSibling;
  const heading = one("h2", figure.closest("section") || document).textContent || "";
  return before?.matches("h3") ? `${heading}, ${before.textContent}` : heading;
}

/** @param {HTMLElement} figure */
function offerToSave(figure) {
  const bars = figure.matches(".ranked");
  const title = bars ? barsTitle(figure) : one(".frame", figure).getAttribute("aria-label") || "";
  const toFile = bars ? barsFile : chartFile;
  figure.append(button("Save SVG", () => {
    const href = URL.createObjectURL(new Blob([toFile(figure, title)], { type: "image/svg+xml" }));
    html("a", { href, download: `${title.toLowerCase().replace(/\W+/g, "-")}.svg` }).click();
  }, { class: "save", "aria-label": `Save SVG: ${title}` }));
}
