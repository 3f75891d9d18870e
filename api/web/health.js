// Displays whether the server is connected, unresponsive or unreachable.
import { getElement, queryElement, setText } from "./dom.js";
import { subscribe } from "./events.js";
import { formatClockTime } from "./format.js";
import { isTokenDialogOpen } from "./token.js";

const GRACE_MS = 1500; // a dropped stream reconnects within this time if the server is up

const badge = getElement("connection");
/** The response to GET /info at the latest connection. @type {ServerInfo | null} */
let serverInfo = null;
/** @type {{since: number, isSilent: boolean} | null} */
let outage = null;

export const isConnected = () => serverInfo !== null && !outage;

function renderStatus() {
  const isPastGracePeriod = outage !== null && performance.now() - outage.since > GRACE_MS && !isTokenDialogOpen();
  const mayBeBlocked = isPastGracePeriod && outage?.isSilent === true && serverInfo?.port === "main";
  getElement("silence").hidden = !mayBeBlocked;
  getElement("down").hidden = !isPastGracePeriod || mayBeBlocked;
  document.body.classList.toggle("stale", !isConnected());
  badge.dataset.state = outage ? "failed" : "done";
  setText(badge, outage ? "reconnecting" : `${serverInfo?.port} port`);
}

subscribe("connect", (info) => {
  serverInfo = info;
  outage = null;
  badge.title = `loopscope ${info.version}`;
  queryElement("#admin-link", HTMLAnchorElement).href = `http://${location.hostname}:${info.admin_port}/`;
  renderStatus();
});
subscribe("disconnect", ({ isSilent }) => {
  if (!outage) setText(getElement("down-since"), formatClockTime(new Date()));
  outage = { since: outage?.since ?? performance.now(), isSilent };
  renderStatus();
});
setInterval(() => outage && renderStatus(), 250);
