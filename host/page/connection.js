// The socket to the host, which keeps a replica for this page.

/** @import { Change } from "./drawing.js" */
/** @import { Edit } from "./edits.js" */

/**
 * @typedef {{type: "edit", edits: Edit[]} | {type: "undo" | "redo"} | {type: "presence", state: object}} Request
 *
 * @typedef {{type: "changes", changes: Change[]}
 *   | {type: "ready", writable: boolean}
 *   | {type: "done", canUndo: boolean, canRedo: boolean, copies?: Record<string, string>, error?: string}
 *   | {type: "saved", saved: boolean}
 *   | {type: "refused", error: string}
 *   | {type: "renew"}
 *   | {type: "presence", client: string, state: unknown}} Message
 */

/**
 * Connects, and does so again whenever the connection drops, unless the host
 * has turned the page away. Returns the function that sends.
 * @param {string} address
 * @param {string} token
 * @param {{opened(): void, received(message: Message): void, closed(refusal?: string): void}} on
 * @returns {(request: Request) => void}
 */
export function connect(address, token, on) {
  const url = new URL("socket", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.search = new URLSearchParams({ doc: address, token }).toString();
  let failures = 0;
  let socket = open();

  function open() {
    const next = new WebSocket(url);
    next.addEventListener("open", () => on.opened());
    next.addEventListener("message", (event) => {
      /** @type {Message} */
      const message = JSON.parse(event.data);
      if (message.type === "ready") failures = 0;
      on.received(message);
    });
    next.addEventListener("close", ({ code, reason }) => {
      if (code >= 4400 && code < 4500) return on.closed(reason);
      on.closed();
      setTimeout(() => (socket = open()), Math.min(250 * 2 ** failures++, 8000) * (0.5 + Math.random()));
    });
    return next;
  }

  return (request) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
  };
}
