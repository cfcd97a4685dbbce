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
  const file = svg("svg", { width: width + 1.5 * SAVED_MARGIN, height: top + height + 2 * SAVED_LINE },
    svg("rect", { width: "100%", height: "100%", fill: card.backgroundColor }),
    svg("text", { ...text, x: SAVED_MARGIN, y: 1.2 * SAVED_LINE, "font-weight": "bold" }, title));
  keys.forEach((key, i) => {
    const { color, opacity } = getComputedStyle(one("i", key));
    const y = SAVED_LINE * (i + 2.3);
    file.append(svg("rect", { x: SAVED_MARGIN, y: y - 10, width: 11, height: 11, fill: color, opacity }),
      svg("text", { ...text, x: SAVED_MARGIN + 17, y }, key.textContent || ""));
  });
  file.append(fill(withStyles(frame), { x: SAVED_MARGIN, y: top, width, height }));
  return new XMLSerializer().serializeToString(file);
}

/** @param {HTMLElement} figure */
function offerToSave(figure) {
  const title = one(".frame", figure).getAttribute("aria-label") || "";
  figure.append(button("Save SVG", () => {
    const href = URL.createObjectURL(new Blob([chartFile(figure, title)], { type: "image/svg+xml" }));
    html("a", { href, download: `${title.toLowerCase().replace(/\W+/g, "-")}.svg` }).click();
  }, { class: "save", "aria-label": `Save SVG: ${title}` }));
}
