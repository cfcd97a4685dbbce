// A report's jobs: the list that can be searched, and the card of one job.
"use strict";

/**
 * As src/report/job_data.c writes them, with times in milliseconds and -1 for none. A job is its
 * fate, user, reason, cores, beginning (after that of the job before), walltime, deadline (after its
 * beginning) and recorded wait, and then its phases. A phase is its kind, words, subject and length.
 * A wait then has its time without room; a run has its style, and the gap before each block of its
 * cores and the block's size. Texts are indexes of texts, but a subject below 0 is a job's place.
 * @typedef {{jobs: (number | number[])[][], total: number, drawable: boolean, texts: string[]}} JobData
 */

/**
 * @typedef {object} Phase
 * @property {number} start
 * @property {number} end
 * @property {boolean} runs
 * @property {number[]} fields as in JobData
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {number} fate
 * @property {string} user
 * @property {string} reason
 * @property {number} cores
 * @property {number} begin
 * @property {number} walltime
 * @property {number} deadline
 * @property {number} recorded
 * @property {number} waited
 * @property {number} ran
 * @property {Phase[]} phases
 */

const JOBS_ON_A_PAGE = 12;

/** @type {Record<string, (a: Job, b: Job) => number>} */
const JOB_ORDERS = {
  "Longest wait first": (a, b) => b.waited - a.waited,
  "Earliest first": (a, b) => a.begin - b.begin,
  "Longest run first": (a, b) => b.ran - a.ran,
  "Widest first": (a, b) => b.cores - a.cores,
};

/**
 * @param {string} id
 * @returns {Promise<unknown>}
 */
async function dataOf(id) {
  const script = one(`#${id}`);
  const text = script.textContent || "";
  return script.getAttribute("type") === "application/json" ? JSON.parse(text) : unpack(text);
}

/**
 * @param {Setting} setting
 * @param {string[]} ids
 * @param {JobData} data
 * @returns {Job[]}
 */
function decodeJobs(setting, ids, data) {
  let begin = 0;
  return data.jobs.map((row, place) => {
    const [fate, user, reason, cores, after, walltime, deadline, recorded] = /** @type {number[]} */ (row);
    begin += after;
    let now = begin;
    let waited = 0;
    const phases = /** @type {number[][]} */ (row.slice(8)).map(fields => {
      const [kind, , , length] = fields;
      waited += setting.phases[kind].waits ? length : 0;
      now += length;
      return { start: (now - length) / 1000, end: now / 1000, runs: setting.phases[kind].runs, fields };
    });
    const ran = phases.reduce((sum, phase) => sum + (phase.runs ? phase.fields[3] : 0), 0);
    return { id: ids[place], fate, user: data.texts[user], reason: data.texts[reason], cores, begin: begin / 1000,
      walltime: walltime / 1000, deadline: deadline / 1000, recorded: recorded / 1000, waited: waited / 1000,
      ran: ran / 1000, phases };
  });
}

class JobList {
  /**
   * @param {Setting} setting
   * @param {JobData} data
   * @param {Job[]} jobs
   * @param {(job: Job) => void} locate shows a job in the Gantt chart
   */
  constructor(setting, data, jobs, locate) {
    this.setting = setting;
    this.data = data;
    this.jobs = jobs;
    this.locate = locate;
    this.sorted = this.found = jobs;
    this.search = html("input", { type: "search", class: "grows", placeholder: "Find by id, user or outcome",
      "aria-label": "Find jobs by id, user or outcome" });
    this.order = html("select", { "aria-label": "Order" },
      ...Object.keys(JOB_ORDERS).map(name => html("option", {}, name)));
    this.pager = new Pager(JOBS_ON_A_PAGE, () => this.draw());
    this.rows = html("div");
    this.card = html("div", { id: "job", class: "card", tabindex: -1, hidden: "" });
    this.search.addEventListener("input", () => this.find());
    this.search.addEventListener("keydown", event => {
      if (event.key === "Enter") all("a", this.rows).slice(0, 1).forEach(link => link.click());
    });
    this.order.addEventListener("change", () => this.sort());
    const partial = jobs.length === data.total ? "" : `The page holds the ${count(jobs.length)} of ` +
      `${count(data.total)} jobs that waited longest. "pbsgrid explain FOLDER JOB" tells of any.`;
    one("#jobs .list").replaceChildren(html("p", { class: "note" }, partial), this.card,
      html("div", { class: "controls" }, this.search, this.order), this.rows, this.pager.element);
    this.sort();
  }

  sort() {
    this.sorted = [...this.jobs].sort(JOB_ORDERS[this.order.value]);
    this.find();
  }

  /** A job with that very id comes first. */
  find() {
    const typed = this.search.value.trim().toLowerCase();
    const words = typed.split(/\s+/);
    /** @type {Job[][]} */
    const [exact, others] = [[], []];
    for (const job of this.sorted) {
      const id = job.id.toLowerCase();
      const text = `${id} ${job.user} ${this.setting.fates[job.fate]} ${job.reason}`.toLowerCase();
      if (typed && (id === typed || id.startsWith(`${typed}.`))) exact.push(job);
      else if (words.every(word => text.includes(word))) others.push(job);
    }
    this.found = exact.concat(others);
    this.pager.offset = 0;
    this.draw();
  }

  draw() {
    const { offset, size } = this.pager;
    this.rows.replaceChildren(table(["<Job", "User", ">Cores", ">Waited", ">Ran", "Outcome"],
      this.found.slice(offset, offset + size).map(job => [jobLink(job.id), job.user, count(job.cores),
        ...[job.waited, job.ran].map(time => job.phases.length ? duration(time) : ""),
        this.setting.fates[job.fate]])));
    this.pager.show(this.found.length);
  }

  /** @param {Phase} phase */
  words(phase) {
    const [, template, subject, , noRoom] = phase.fields;
    const name = subject < 0 ? jobLink(this.jobs[-subject - 1].id) : this.data.texts[subject];
    return html("span", {}, ...this.data.texts[template].split(/({\w+})/).map(
      piece => piece === "{name}" ? name : piece === "{time}" ? duration(noRoom / 1000) : piece));
  }

  /** @param {Job} job */
  describe(job) {
    const { setting } = this;
    const submitted = job.fate < setting.submitted_fates;
    const last = job.phases[job.phases.length - 1];
    const facts = [
      submitted && `Submitted at ${timeText(setting, job.begin)}${job.user && ` by ${job.user}`}, for ` +
        `${counted(job.cores, "core")}${job.walltime < 0 ? "" : ` and ${duration(job.walltime)}`}.`,
      job.deadline >= 0 && `Its deadline was ${timeText(setting, job.begin + job.deadline)}.`,
      last && submitted && `It was ready and waited for ${duration(job.waited)}` +
        `${job.recorded < 0 ? "" : `; the record has ${duration(job.recorded)}`}.`,
      last && `Its last run ended at ${timeText(setting, last.end)}.`,
      `It ${setting.fates[job.fate]}${job.reason && `: ${job.reason}`}.`,
    ];
    const course = last ? [table(["From", ">For", "<It"], job.phases.map(phase => [
      timeText(setting, phase.start), duration(phase.fields[3] / 1000), this.words(phase)]))] : [];
    const drawn = last && this.data.drawable && last.end > setting.start && job.begin < setting.end;
    return [html("h3", {}, `Job ${job.id}`), html("p", {}, facts.filter(Boolean).join(" ")), ...course,
      html("div", { class: "controls" }, ...drawn ? [button("Show in the Gantt chart", () => this.locate(job))] : [])];
  }

  /**
   * Shows every job that has the id, and returns them.
   * @param {string | null} id
   */
  open(id) {
    const jobs = this.jobs.filter(job => job.id === id).slice(0, JOBS_ON_A_PAGE);
    this.card.hidden = id === null;
    this.card.replaceChildren(...jobs.length ? jobs.flatMap(job => this.describe(job)) : [`This page has no job ${id}.`]);
    if (id !== null) this.card.focus();
    return jobs;
  }
}
