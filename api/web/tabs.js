// A browser opens at most six connections to a server, so one tab, the leader, reads the event stream for all tabs.
// Web Locks could elect the leader, but are unavailable to pages served over plain HTTP.
import { readStream } from "./stream.js";

/** @import { Emit } from "./stream.js" */
/** @typedef {{type: string, data: unknown}} ServerEvent */
/** @typedef {{kind: "hello" | "bye"} | {kind: "event" | "welcome", since: number, events: ServerEvent[]}} Message */

const HANDSHAKE_TIMEOUT_MS = 300; // the time that a new tab waits for the leader's "welcome"
const LEADER_TIMEOUT_MS = 8000; // a leader that sends nothing for this long is frozen, closed, or prompting for a token

function openChannel() {
  try {
    return new BroadcastChannel(`events of ${location.pathname}`);
  } catch {
    return null; // a browser that denies storage may also deny BroadcastChannel
  }
}

/** @param {Emit} emit receives every event, regardless of which tab reads the stream */
export function shareStream(emit) {
  const channel = openChannel();
  /** @type {{since: number, stream: AbortController} | null} */
  let leadership = null;
  /** The events to send to a new tab: the latest connect or disconnect, and the last two metrics events after it. @type {ServerEvent[]} */
  let catchUpEvents = [];
  let electionTimer = 0;

  /** @param {Message} message */
  const broadcastMessage = (message) => channel?.postMessage(message);

  /** @param {ServerEvent} event */
  function deliverEvent(event) {
    if (event.type === "connect" || event.type === "disconnect") catchUpEvents = [event];
    else if (event.type === "metrics") catchUpEvents = [catchUpEvents[0], ...catchUpEvents.slice(1).slice(-1), event];
    emit(event.type, event.data);
  }

  function becomeLeader() {
    const since = Date.now() + Math.random();
    leadership = { since, stream: new AbortController() };
    readStream((type, data) => {
      broadcastMessage({ kind: "event", since, events: [{ type, data }] });
      deliverEvent({ type, data });
    }, leadership.stream.signal);
  }

  /**
   * Becomes the leader after `timeoutMs` unless a leader sends a message first. Random jitter breaks ties between tabs.
   * @param {number} timeoutMs
   */
  function becomeFollower(timeoutMs) {
    leadership?.stream.abort();
    leadership = null;
    clearTimeout(electionTimer);
    electionTimer = setTimeout(becomeLeader, timeoutMs + Math.random() * HANDSHAKE_TIMEOUT_MS);
  }

  /** @param {MessageEvent<Message>} event */
  function onMessage({ data: message }) {
    if (message.kind === "hello" && leadership) broadcastMessage({ kind: "welcome", since: leadership.since, events: catchUpEvents });
    if (message.kind === "bye" && !leadership) becomeFollower(0);
    // If there are two leaders, the newer one wins, because the older one has already timed out once.
    if (!("events" in message) || (leadership && leadership.since > message.since)) return;
    becomeFollower(LEADER_TIMEOUT_MS);
    if (!catchUpEvents.length && message.kind === "event" && message.events[0].type !== "connect") broadcastMessage({ kind: "hello" });
    else if (!catchUpEvents.length || message.kind === "event") message.events.forEach(deliverEvent);
  }

  function joinChannel() {
    catchUpEvents = [];
    broadcastMessage({ kind: "hello" });
    becomeFollower(HANDSHAKE_TIMEOUT_MS);
  }

  channel?.addEventListener("message", onMessage);
  addEventListener("pagehide", () => {
    if (leadership) broadcastMessage({ kind: "bye" });
    becomeFollower(LEADER_TIMEOUT_MS);
  });
  addEventListener("pageshow", ({ persisted }) => persisted && joinChannel());
  joinChannel();
}
