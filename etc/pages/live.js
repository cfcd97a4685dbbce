// The live page: it waits for the system's records, and then asks for all that it shows.
"use strict";

/**
 * What src/server/requests/view.c answers. Times are seconds since 1970.
 * @typedef {{name: string, site: number, x: number, y: number}} Vertex
 * @typedef {{from: number, to: number, rate: string, state: string, flows: number[]}} Link
 * @typedef {{vertices: Vertex[], links: Link[]}} Network
 * @typedef {{name: string, state: string, nodes: number, cores: number, busy_cores: number}} Site
 * @typedef {{name: string, site: string, state: string, cores: number, busy_cores: number}} GridNode
 * @typedef {{name: string, enabled: boolean, started: boolean, jobs: Record<string, number>}} Queue
 * @typedef {{name: string, owner: ?string, admits: Record<string, ?string>, nodes: number, start: ?number,
 *   end: ?number}} Reservation
 * @typedef {{job: ?string, kind: string, file: string, route: string[], bytes: number, sent: number,
 *   end: ?number}} Transfer
 * @typedef {{id: string, name: string, user: string, queue: string, state: string, site: ?string, obstacle: ?string,
 *   exit_status: ?number, held: boolean, changeable: boolean, own: boolean}} LiveJob
 * @typedef {{time: number, kind: string, name: string, state: string}} Change
 * @typedef {{name: string, grid: string, user: string, manager: boolean, execute: boolean,
 *   options: Record<string, string>, clock: {mode: string, time: number}, jobs: Record<string, number>, sites: Site[],
 *   queues: Queue[], reservations: Reservation[], moving: Transfer[], moving_count: number, network: ?Network,
 *   job: ?LiveJob, job_page: {total: number, size: number, rows: LiveJob[]},
 *   node_page: {total: number, size: number, rows: GridNode[]}}} View
 */

const TOKEN = new URLSearchParams(location.search).get("token");
const SITES_ON_A_PAGE = 8;
const CHANGES_SHOWN = 10;
const RETRY_MILLISECONDS = 1000;
const LEAST_PAUSE_MILLISECONDS = 200;
// The pause after a look, in lengths of that look, so that a large system is not kept busy.
const PAUSE_FACTOR = 4;

/** @type {WeakMap<Element, string>} */
const shownData = new WeakMap();
const refresh = oneAtATime(look);
const pagers = { sites: new Pager(SITES_ON_A_PAGE, refresh), jobs: new Pager(1, refresh), nodes: new Pager(1, refresh) };
const jobCard = new JobCard();
let mayFollow = false;

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message.trim() : String(error);
}

/**
 * @param {string} action
 * @param {Record<string, string>} parameters
 * @returns {Promise<unknown>}
 */
async function call(action, parameters) {
  const reply = await fetch(`/api/${action}`, { method: "POST", headers: { Authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify(parameters) }).catch(() => {
    throw new Error("\"pbsgrid web\" has stopped; start it again, and open the address that it prints");
  });
  if (reply.status === 413) throw new Error("the page takes scripts of up to 1 MiB; use qsub");
  const answer = await reply.json();
  if ("error" in answer) throw new Error(answer.error);
  return answer;
}

/**
 * Draws anew only what has changed, and keeps the keyboard's focus and the scrolling within it.
 * @template T
 * @param {HTMLElement} place
 * @param {T} data
 * @param {(data: T) => Node[]} draw
 */
function show(place, data, draw) {
  const text = JSON.stringify(data);
  if (shownData.get(place) === text) return;
  shownData.set(place, text);

  /** @type {(node: Element) => string} */
  const keyOf = node => node.getAttribute("href") || node.getAttribute("data-key") || node.className;
  const before = new Map(all("a, [tabindex]", place).map(node => [keyOf(node),
    { focused: node === document.activeElement, left: node.scrollLeft, top: node.scrollTop }]));
  place.replaceChildren(...draw(data));
  for (const node of all("a, [tabindex]", place)) {
    const was = before.get(keyOf(node));
    if (was && (was.left || was.top)) node.scrollTo(was.left, was.top);
    if (was && was.focused) node.focus({ preventScroll: true });
  }
}

/**
 * A section that has nothing to show and nothing to search is hidden.
 * @template T
 * @param {string} id
 * @param {T} data
 * @param {(data: T) => Node[]} draw
 */
function showSection(id, data, draw) {
  const content = one(`#${id} .content`);
  show(content, data, draw);
  one(`#${id}`).hidden = !content.hasChildNodes() && all(`#${id} input`).length === 0;
}

/**
 * If a list has shrunk past the page that was asked for, it goes back to its first.
 * @param {Pager} pager
 * @param {{total: number, size: number}} page
 */
function showPager(pager, { total, size }) {
  pager.size = size;
  if (pager.offset > 0 && pager.offset >= total) {
    pager.offset = 0;
    refresh();
  }
  pager.show(total);
}

/** @param {View} view */
function showView(view) {
  const { clock, sites } = view;
  document.title = `${view.name} · pbsgrid`;
  one("h1").textContent = `Live system ${view.name}`;
  one("#about").textContent = `Grid ${view.grid} · model ${view.options.model}, discipline ${view.options.discipline}` +
    ` · scripts are ${view.execute ? "really run" : "simulated"} · you act as ${view.user}`;
  one("#time").textContent = clockText(clock.time);
  one("#mode").textContent = /^\d/.test(clock.mode) ? `(${clock.mode} times real)` : `(${clock.mode})`;
  one("#clock").hidden = !view.manager || clock.mode !== "manual";
  show(one("#counts"), [view.jobs, sites], drawCounts);
  showSection("grid", [view.network, sites], drawGrid);
  showSection("sites", sites.slice(pagers.sites.offset, pagers.sites.offset + SITES_ON_A_PAGE), drawSites);
  showSection("transfers", [view.moving, view.moving_count, clock.time], drawTransfers);
  showSection("jobs", view.job_page.rows, drawJobs);
  showSection("queues", view.queues, drawQueues);
  showSection("reservations", view.reservations, drawReservations);
  showSection("nodes", view.node_page.rows, drawNodes);
  showPager(pagers.sites, { total: sites.length, size: SITES_ON_A_PAGE });
  pagers.sites.element.hidden = sites.length <= SITES_ON_A_PAGE;
  showPager(pagers.jobs, view.job_page);
  showPager(pagers.nodes, view.node_page);
  one("#system").hidden = false;
}

async function look() {
  const job = jobCard.id;
  let trouble = "";
  try {
    const view = /** @type {View} */ (await call("view", {
      job: job || "", jobs: field("#jobs input").value.trim(), state: field("#jobs select").value,
      "job offset": String(pagers.jobs.offset), nodes: field("#nodes input").value.trim(),
      "node offset": String(pagers.nodes.offset) }));
    mayFollow = view.manager;
    showView(view);
    if (job !== null && job === jobCard.id) await jobCard.follow(view);
  } catch (error) {
    mayFollow = false;
    jobCard.forgetExplanation();
    trouble = `The server does not answer: ${messageOf(error)}. The page keeps trying.`;
  }
  show(one("#trouble"), trouble, text => text ? [new Text(text)] : []);
  one("#system").classList.toggle("stale", trouble !== "");
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise(resolve => setTimeout(resolve, milliseconds));
}

/** Only managers get the records. For others, and while the server is away, the page looks every second. */
async function followRecords() {
  /** @type {Change[]} */
  let changes = [];
  let from = "";
  for (;;) {
    const news = /** @type {{from: number, records: Change[]} | null} */ (
      mayFollow && !document.hidden ? await call("changes", { from }).catch(() => null) : null);
    from = news ? String(news.from) : "";
    changes = [...news ? news.records.reverse() : [], ...changes].slice(0, CHANGES_SHOWN);
    showSection("changes", changes, drawChanges);
    const began = performance.now();
    if (!document.hidden) await refresh();
    await pause(Math.max(news ? LEAST_PAUSE_MILLISECONDS : RETRY_MILLISECONDS, PAUSE_FACTOR * (performance.now() - began)));
  }
}

async function startLive() {
  for (const [id, pager] of Object.entries(pagers)) {
    one(`#${id}`).append(pager.element);
    all(`#${id} > .controls > input, #${id} select`).forEach(input => input.addEventListener("input", () => {
      pager.offset = 0;
      refresh();
    }));
  }
  offerToSubmit();
  offerToMoveTheClock();
  await refresh();
  followJobLinks(id => jobCard.open(id));
  document.body.classList.add("ready");
  await followRecords();
}

startLive();
