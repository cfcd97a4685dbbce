// The live page's tables. Each function gives the content of a section, or none if it has nothing to show.
"use strict";

/** @type {Record<string, [string, string]>} the word and the style of each state's letter */
const JOB_STATES = { Q: ["queued", "blue"], H: ["held", "amber"], W: ["waiting", "amber"], R: ["running", "green"],
  S: ["suspended", "amber"], E: ["exiting", "green"], C: ["complete", "grey"] };

/**
 * In the browser's zone, as the commands print in theirs.
 * @param {number} time
 */
function clockText(time) {
  return dateText(time - 60 * new Date(1000 * time).getTimezoneOffset());
}

/** @param {number} bytes */
function sizeText(bytes) {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB` : `${bytes} B`;
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {string} style
 */
function meter(part, whole, style) {
  const width = percentage(whole ? part / whole : 0);
  return html("span", { class: "meter", role: "img", "aria-label": width },
    html("i", { class: style, style: `width:${width}` }));
}

/**
 * @param {string} word
 * @param {string} style
 */
function stateMark(word, style) {
  return html("span", { class: "state" }, html("i", { class: style }), word);
}

/** @param {[Record<string, number>, Site[]]} shown */
function drawCounts([jobs, sites]) {
  const busy = sites.reduce((sum, site) => sum + site.busy_cores, 0);
  const tiles = Object.entries(JOB_STATES).filter(([letter]) => jobs[letter] || "QHRC".includes(letter))
    .map(([letter, [word]]) => [word, count(jobs[letter])]);
  return [...tiles, ["busy cores", count(busy)]].map(
    ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
}

/** @param {Site[]} sites */
function drawSites(sites) {
  return [table(["<Site", "State", ">Nodes", ">Busy cores", ""], sites.map(site => [
    site.name, stateMark(site.state, CONDITION_STYLES[site.state]), count(site.nodes),
    `${count(site.busy_cores)} of ${count(site.cores)}`, meter(site.busy_cores, site.cores, "green")]))];
}

/** @param {[Transfer[], number, number]} shown those listed, how many there are, and the time */
function drawTransfers([moving, total, now]) {
  if (total === 0) return [];
  const rows = moving.map(each => [each.file, meter(each.sent, each.bytes, "blue"),
    each.end === null ? "" : duration(Math.max(each.end - now, 0)), sizeText(each.bytes),
    each.job ? jobLink(each.job) : each.kind, each.route.join(" → ")]);
  return [table(["<File", "Sent", ">Arrives in", ">Size", "For", "<Route"], rows),
    html("p", { class: "note" }, total > moving.length ? `And ${count(total - moving.length)} more.` : "")];
}

/** @param {LiveJob[]} jobs */
function drawJobs(jobs) {
  if (jobs.length === 0) return [];
  return [table(["Job", "<Name", "State", "User", "Queue", "Site", "<Note"], jobs.map(job => {
    const [word, style] = JOB_STATES[job.state] || [job.state, "grey"];
    return [jobLink(job.id), job.name, stateMark(word, job.state === "C" && job.exit_status !== 0 ? "red" : style),
      job.user, job.queue, job.site || "", job.obstacle || (job.exit_status ? `exit status ${job.exit_status}` : "")];
  }))];
}

/** @param {Queue[]} queues */
function drawQueues(queues) {
  return [table(["<Queue", ">Queued", ">Held or waiting", ">Running", "State"], queues.map(({ jobs, ...queue }) => [
    queue.name, count(jobs.Q), count(jobs.H + jobs.W), count(jobs.R + jobs.E),
    [queue.enabled ? "" : "disabled", queue.started ? "" : "stopped"].filter(Boolean).join(", ") || "open"]))];
}

/** @param {Reservation[]} reservations */
function drawReservations(reservations) {
  if (reservations.length === 0) return [];
  return [table(["<Reservation", ">Nodes", "From", "Until", "<For"], reservations.map(each => [
    each.name, count(each.nodes), each.start === null ? "always" : clockText(each.start),
    each.end === null ? "" : clockText(each.end),
    Object.entries({ owner: each.owner, ...each.admits }).filter(([, names]) => names)
      .map(([kind, names]) => `${kind} ${names}`).join("; ") || "nobody"]))];
}

/** @param {GridNode[]} nodes */
function drawNodes(nodes) {
  return [html("ul", { class: "nodes" }, ...nodes.map(node => html("li", { title: `at ${node.site}` }, node.name,
    html("span", { class: "note" }, `${node.busy_cores} of ${node.cores} busy `,
      node.state === "up" ? "" : stateMark(node.state, CONDITION_STYLES[node.state])),
    meter(node.busy_cores, node.cores, "green"))))];
}

/** @param {Change[]} changes */
function drawChanges(changes) {
  if (changes.length === 0) return [];
  return [table(["Time", "<What", "Became"], changes.map(({ time, kind, name, state }) => [
    clockText(time), html("span", {}, `${kind} `, kind === "job" ? jobLink(name) : name),
    kind === "job" && state in JOB_STATES ? JOB_STATES[state][0] : state]))];
}

/**
 * What "pbsgrid explain" prints has labels in its first columns, and is wrapped for a terminal.
 * @param {string} text
 */
function drawExplanation(text) {
  const [LABEL_WIDTH, LINE_WIDTH] = [13, 100];
  const lines = text.split("\n").filter(Boolean);
  const heading = lines.length && lines[0].endsWith(":") ? lines.splice(0, 1) : [];
  const facts = html("dl", { class: "facts" });
  lines.forEach((line, i) => {
    const [label, words] = [line.slice(0, LABEL_WIDTH).trim(), line.slice(LABEL_WIDTH)];
    const wrapped = !label && i > 0 && `${lines[i - 1]} ${words.split(" ")[0]}`.length > LINE_WIDTH;
    if (wrapped && facts.lastElementChild) facts.lastElementChild.append(` ${words}`);
    else facts.append(...label ? [html("dt", {}, label)] : [], html("dd", {}, words));
  });
  return [html("p", { class: "note" }, ...heading), facts];
}
