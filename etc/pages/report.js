// Brings a report to life. Without scripts it is still whole to read.
"use strict";

async function startReport() {
  all("figure").forEach(offerToSave);
  if (all("#setting").length === 0) return;

  const setting = /** @type {Setting} */ (await dataOf("setting"));
  const zoom = new Zoom(setting);
  const data = /** @type {JobData} */ (await dataOf("job-data"));
  const jobs = decodeJobs(setting, /** @type {string[]} */ (await dataOf("job-ids")), data);
  const gantt = all("#gantt").length ? new Gantt(zoom, data.drawable ? jobs : null) : null;
  const list = new JobList(setting, data, jobs, job => gantt && gantt.locate(job));
  followJobLinks(id => {
    const opened = list.open(id);
    if (gantt) gantt.choose(opened);
  });
}

startReport().then(() => document.body.classList.add("ready"));
