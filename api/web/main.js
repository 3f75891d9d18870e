// Routes the URL fragment to a view.
import { getElement, setTitle } from "./dom.js";
import { maintainConnection } from "./events.js";
import "./health.js";
import { openJobs } from "./jobs/view.js";
import { openLive } from "./live/view.js";
import { openDraft, openJob } from "./run/view.js";

/** @type {Record<string, {view: string, title: string, open: (subpath: string) => unknown}>} */
const routes = {
  live: { view: "live", title: "Live", open: openLive },
  run: { view: "workbench", title: "Run", open: openDraft },
  jobs: { view: "jobs", title: "Jobs", open: openJobs },
  job: { view: "workbench", title: "Job", open: openJob },
};

function navigate() {
  const [, tab = "live", subpath = ""] = /^#\/(live|run|jobs)(?:\/(.*))?$/.exec(location.hash) ?? [];
  const { view, title, open } = routes[tab === "jobs" && subpath ? "job" : tab];
  const focusedView = document.activeElement?.closest("main");
  for (const main of document.querySelectorAll("main")) {
    main.hidden = main !== getElement(view);
    main.tabIndex = -1;
  }
  if (focusedView?.hidden) getElement(view).focus();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${tab}` ? "page" : null;
  }
  setTitle(title);
  open(subpath);
}

addEventListener("hashchange", navigate);
navigate();
maintainConnection();
