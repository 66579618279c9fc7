// The page's state: the selection, a drag, other people, and the connection.

import { showAttribute } from "./allow.js";
import { connect } from "./connection.js";
import { batched, byID } from "./dom.js";
import { Drawing } from "./drawing.js";
import { shift, shifted } from "./edits.js";
import { MAX_SHARED_SELECTION, introduce, readPerson, showPeople } from "./people.js";
import { showShapes } from "./shapes.js";
import { View } from "./view.js";

/** @import { Message, Request } from "./connection.js" */
/** @import { Shape } from "./drawing.js" */
/** @import { Edit } from "./edits.js" */
/** @import { Person, Point } from "./people.js" */

const PRESENCE_PAUSE = 50; // milliseconds

/** @type {Record<string, string>} by error code */
const refusals = {
  invalid_token: "This link is not valid here. Ask for a new one.",
  token_expired: "This link has expired. Ask for a new one.",
  no_read_access: "This link has no access to the drawing, or there is no such drawing.",
  revoked: "This link's access has been revoked.",
  no_document: "The host has no such document.",
  document_deleted: "This drawing has been deleted.",
  no_session: "The document has no such session.",
};

export class Editor {
  /** Whether the page is connected and may edit. */
  writable = false;

  /** @type {"connecting" | "reconnecting" | "live" | "closed"} */ #state = "connecting";
  /** @type {string[]} */ #selected = [];
  /** @type {Map<string, Person>} */ #people = new Map();
  /** @type {Point | undefined} */ #cursor;
  /** @type {Shape | undefined} */ #hover;
  /** @type {Point | undefined} */ #drag;
  /** @type {Set<Shape>} shown away from their place, until the host has the drop */ #displaced = new Set();
  /** @type {(() => Request | undefined)[]} the first is with the host, and the others wait for its result */ #queue = [];
  #history = { canUndo: false, canRedo: false };
  #saved = true;
  #listStale = true;
  #toastTimer = 0;
  #user;
  #send;

  /**
   * @param {HTMLElement} paper
   * @param {string} address
   * @param {string} token
   */
  constructor(paper, address, token) {
    this.drawing = new Drawing(paper);
    this.view = new View(this.drawing);
    this.#user = introduce(this.#announce);
    let stale = false; // the last connection's drawing stays up until the new one arrives
    this.#send = connect(address, token, {
      opened: () => (stale = true),
      received: (message) => {
        if (stale && message.type === "changes") {
          this.drawing.clear();
          stale = false;
        }
        this.#receive(message);
        this.redraw();
      },
      closed: (refusal) => this.#closed(refusal),
    });
  }

  /** Whether leaving now could lose an edit. */
  get unsaved() {
    return !this.#saved || this.#queue.length > 0;
  }

  get selection() {
    return this.#selected.flatMap((id) => this.drawing.shape(id) ?? []);
  }

  /** @param {Shape[]} shapes */
  select(shapes) {
    this.#selected = shapes.map((shape) => shape.id);
    this.#listStale = true;
    this.#announce();
    this.redraw();
  }

  /**
   * Selects a shape, or with `add` toggles it. A group and its contents are
   * never selected together, or a drag would move them twice.
   * @type {(shape: Shape, add: boolean) => void}
   */
  pick = (shape, add) => {
    const others = add ? this.selection.filter(({ dom }) => !dom.contains(shape.dom) && !shape.dom.contains(dom)) : [];
    this.select(add && this.selection.includes(shape) ? others : [...others, shape]);
  };

  /**
   * @param {Point | undefined} cursor on the paper
   * @param {Shape | undefined} hover
   */
  point(cursor, hover) {
    [this.#cursor, this.#hover] = [cursor, hover];
    this.#announce();
    this.redraw();
  }

  /**
   * Shows the selection displaced. The document changes only on the drop.
   * @param {Point | undefined} by screen pixels; undefined gives up the drag
   */
  drag(by) {
    this.#drag = by;
    this.#announce();
    this.redraw();
  }

  drop() {
    const [by, shapes] = [this.#drag, this.selection];
    this.#displace();
    this.drag(undefined);
    if (by) this.edit(() => shift(shapes.filter(({ dom }) => dom.isConnected), ...by));
  }

  /**
   * Has the host make one step of undo. The edits are worked out once the
   * host has answered all earlier ones, since they build on those.
   * @param {(selection: Shape[]) => Edit[]} plan
   */
  edit(plan) {
    const ids = this.#selected;
    this.#ask(() => {
      const edits = plan(ids.flatMap((id) => this.drawing.shape(id) ?? []));
      return edits.length > 0 ? { type: "edit", edits } : undefined;
    });
  }

  /** @param {"undo" | "redo"} type */
  step(type) {
    this.#ask(() => ({ type }));
  }

  /** @param {() => Request | undefined} request */
  #ask(request) {
    if (this.writable && this.#queue.push(request) === 1) this.#sendNext();
    this.redraw();
  }

  #sendNext() {
    for (; this.#queue.length > 0; this.#queue.shift()) {
      const request = this.#queue[0]();
      if (request) return this.#send(request);
    }
  }

  /** @param {Message} message */
  #receive(message) {
    switch (message.type) {
      case "changes":
        this.drawing.apply(message.changes);
        this.#listStale = true;
        break;
      case "ready":
        this.#state = "live";
        this.writable = message.writable;
        this.#announce();
        break;
      case "done":
        this.#history = message;
        // In the plain profile a move makes a copy. Waiting edits share this array.
        this.#selected.forEach((id, i, ids) => (ids[i] = message.copies?.[id] ?? id));
        if (message.error) this.#toast(message.error);
        this.#queue.shift();
        this.#sendNext();
        break;
      case "saved":
        this.#saved = message.saved;
        break;
      case "refused":
        this.#toast(message.error);
        [this.#saved, this.#queue] = [true, []]; // nothing is in doubt: the page is about to start afresh
        break;
      case "renew": // the host keeps the time, because a hidden tab's timers sleep
        this.#sendPresence();
        break;
      case "presence":
        if (message.state) this.#people.set(message.client, readPerson(message.state));
        else this.#people.delete(message.client);
    }
  }

  /** @param {string} [refusal] */
  #closed(refusal) {
    if (this.unsaved) this.#toast("The connection ended before your last edit was saved. It may be lost.");
    if (refusal !== undefined) {
      this.#state = "closed";
      this.drawing.clear();
      showNotice(refusals[refusal] ?? `The host closed this page: ${refusal}`);
    } else if (this.#state === "live") {
      this.#state = "reconnecting";
    }
    [this.writable, this.#saved, this.#queue, this.#drag, this.#listStale] = [false, true, [], undefined, true];
    this.#history = { canUndo: false, canRedo: false };
    this.#people.clear();
    this.redraw();
  }

  #announce = batched((run) => setTimeout(run, PRESENCE_PAUSE), () => this.#sendPresence());

  #sendPresence() {
    const page = { cursor: this.#cursor, selection: this.#selected.slice(0, MAX_SHARED_SELECTION), drag: this.#drag?.map((n) => n / this.view.zoom) };
    if (this.#state === "live") this.#send({ type: "presence", state: { user: this.#user, page } });
  }

  redraw = batched((run) => requestAnimationFrame(run), () => {
    const { selection } = this;
    const people = [...this.#people.values()];
    this.view.layout();
    this.#displace();
    this.view.drawOverlay(selection, this.#hover, people);
    showPeople(people);
    if (this.#listStale) showShapes(this.drawing, selection, this.pick);
    this.#listStale = false;

    const live = this.writable ? (this.unsaved ? "Saving" : "Saved") : "View only";
    const status = byID("status");
    const text = { connecting: "Connecting", reconnecting: "Reconnecting", closed: "Closed", live }[this.#state];
    if (status.textContent !== text) status.textContent = text;
    status.dataset.state = this.unsaved ? "saving" : this.#state;
    byID("tools").hidden = this.#state === "closed" || (this.#state === "live" && !this.writable);
    byID("selection-tools").toggleAttribute("disabled", !this.writable || selection.length === 0);
    byID("undo").toggleAttribute("disabled", !this.#history.canUndo);
    byID("redo").toggleAttribute("disabled", !this.#history.canRedo);
    if (this.#state === "live") showNotice(this.drawing.root ? "" : "This document is not an SVG drawing, so there is nothing to draw.");
  });

  #displace() {
    const by = this.#drag;
    if (by) {
      // Measure them all before changing any, or each change costs a layout.
      for (const [shape, value] of this.selection.map((s) => /** @type {const} */ ([s, shifted(s, ...by)]))) {
        this.#displaced.add(shape);
        showAttribute(shape.dom, "", "transform", value);
      }
    } else if (this.#queue.length === 0) {
      for (const shape of this.#displaced) showAttribute(shape.dom, "", "transform", shape.attrs.get("transform"));
      this.#displaced.clear();
    }
  }

  /** @param {string} text */
  #toast(text) {
    const toast = Object.assign(byID("toast"), { textContent: text, hidden: false });
    clearTimeout(this.#toastTimer);
    this.#toastTimer = window.setTimeout(() => (toast.hidden = true), 8000);
  }
}

/** @param {string} text shown in place of the drawing, unless empty */
export function showNotice(text) {
  Object.assign(byID("notice"), { textContent: text, hidden: !text });
}
