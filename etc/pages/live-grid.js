// The live page's drawing of the grid.
"use strict";

/** @type {Record<string, string>} */
const CONDITION_STYLES = { up: "green", offline: "amber", down: "red" };
const NAMED_VERTICES = 30;

/**
 * Stretched to fill the drawing.
 * @param {Vertex[]} vertices
 */
function spread(vertices) {
  /** @type {(values: number[]) => number[]} */
  const stretch = values => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map(value => high - low > 0.01 ? 2 * (value - low) / (high - low) - 1 : 0);
  };
  const [xs, ys] = [stretch(vertices.map(vertex => vertex.x)), stretch(vertices.map(vertex => vertex.y))];
  return vertices.map((vertex, i) => ({ ...vertex, x: xs[i], y: ys[i] }));
}

/**
 * As shares of the drawing, with a margin for names.
 * @param {Vertex} vertex
 */
function placeOf(vertex) {
  return { x: percentage(0.5 + 0.42 * vertex.x), y: percentage(0.5 + 0.38 * vertex.y) };
}

/**
 * @param {string} style
 * @param {Vertex} from
 * @param {Vertex} to
 * @param {string} title
 */
function lineBetween(style, from, to, title) {
  const [a, b] = [placeOf(from), placeOf(to)];
  return svg("line", { class: style, x1: a.x, y1: a.y, x2: b.x, y2: b.y }, svg("title", {}, title));
}

/**
 * Dots run along it in each direction in which files move.
 * @param {Link} link
 * @param {Vertex[]} vertices
 */
function drawLink(link, vertices) {
  const ends = [vertices[link.from], vertices[link.to]];
  const lines = [lineBetween(`link ${link.state === "up" ? "grey" : "red"}`, ends[0], ends[1],
    `${ends[0].name} – ${ends[1].name}: ${link.rate}, ${link.state}`)];
  link.flows.forEach((flows, way) => {
    const [from, to] = [ends[way], ends[1 - way]];
    if (flows) lines.push(lineBetween("flow", from, to, `${from.name} → ${to.name}: ${counted(flows, "transfer")}`));
  });
  return lines;
}

/**
 * @param {Vertex} vertex
 * @param {Site | undefined} site
 * @param {boolean} named
 */
function drawVertex(vertex, site, named) {
  const { x, y } = placeOf(vertex);
  const radius = named ? 7 : 3;
  const busy = site && site.cores ? site.busy_cores / site.cores : 0;
  const title = site ? `${site.busy_cores} of ${counted(site.cores, "core")} busy, ${site.state}` : "router";
  const style = site ? `site ${site.state === "up" ? "" : CONDITION_STYLES[site.state]}` : "router";
  return svg("g", {}, svg("title", {}, `${vertex.name}: ${title}`),
    svg("circle", { class: style, cx: x, cy: y, r: radius }),
    svg("circle", { class: "busy", cx: x, cy: y, r: radius + 4, pathLength: 1, "stroke-dasharray": `${busy} 1` }),
    svg("text", { class: "name", x, y, dy: vertex.y > 0.01 ? 23 : -22 },
      !named ? "" : vertex.name.length > 14 ? `${vertex.name.slice(0, 13)}…` : vertex.name));
}

/** @param {[Network | null, Site[]]} shown */
function drawGrid([network, sites]) {
  if (!network) return [];
  const { links } = network;
  const vertices = spread(network.vertices);
  const keys = [["green", "share of cores busy"], ["blue", "files moving"], ["red", "down"]].map(
    ([style, label]) => html("span", {}, html("i", { class: style }), label));
  return [html("figure", { class: "network" }, html("p", { class: "legend" }, ...keys),
    svg("svg", { role: "img", "aria-label": "The grid's sites and links" },
      ...links.flatMap(link => drawLink(link, vertices)),
      ...vertices.map(vertex => drawVertex(vertex, sites[vertex.site], vertices.length <= NAMED_VERTICES))))];
}
