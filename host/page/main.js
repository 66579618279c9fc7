// Starts the page, and binds its buttons and keys to commands.

import { byID, make } from "./dom.js";
import { Editor, showNotice } from "./editor.js";
import { recolour, reorder, shift } from "./edits.js";
import { followPointer } from "./pointer.js";

const palette = { Red: "#ef4444", Orange: "#f97316", Yellow: "#facc15", Green: "#22c55e", Blue: "#3b82f6", Violet: "#8b5cf6", Black: "#1b2140", White: "#ffffff" };

/** @type {Record<string, [number, number]>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Record<string, string>} */
const keys = {
  "Ctrl+z": "undo", "Ctrl+Shift+z": "redo", "Ctrl+y": "redo", "Ctrl+a": "all", "delete": "delete", "backspace": "delete",
  "[": "backward", "]": "forward", "{": "back", "}": "front", "escape": "none", "0": "fit",
};

addEventListener("hashchange", () => location.reload());

// The window's load event waits for the frame.
addEventListener("load", () => {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const address = fragment.get("doc");
  const paper = /** @type {HTMLIFrameElement} */ (byID("canvas")).contentDocument?.querySelector("div");
  if (!address || !paper) return showNotice("This link names no document. Open the page link that the host printed.");
  document.title = byID("title").textContent = address;
  const editor = new Editor(paper, address, fragment.get("token") ?? "");
  followPointer(editor);
  bindCommands(editor);
  addEventListener("resize", editor.redraw);
  addEventListener("beforeunload", (event) => editor.unsaved && event.preventDefault());
});

/** @param {Editor} editor */
function bindCommands(editor) {
  const { drawing, view } = editor;
  /** @type {Record<string, () => void>} */
  const commands = {
    undo: () => editor.step("undo"),
    redo: () => editor.step("redo"),
    back: () => editor.edit((shapes) => reorder(drawing, shapes, "before", true)),
    backward: () => editor.edit((shapes) => reorder(drawing, shapes, "before", false)),
    forward: () => editor.edit((shapes) => reorder(drawing, shapes, "after", false)),
    front: () => editor.edit((shapes) => reorder(drawing, shapes, "after", true)),
    delete: () => editor.edit((shapes) => shapes.map(({ id }) => ({ op: "remove", id }))),
    all: () => editor.select(drawing.choices(drawing.root)),
    none: () => editor.select([]),
    fit: () => {
      view.fitted = true;
      editor.redraw();
    },
  };
  for (const [id, run] of Object.entries(commands)) document.getElementById(id)?.addEventListener("click", run);

  /** @param {string} colour */
  const paint = (colour) => editor.edit((shapes) => recolour(drawing, shapes, colour));
  for (const [title, colour] of Object.entries(palette)) {
    byID("palette").appendChild(make("button", { title, ariaLabel: title, colour })).addEventListener("click", () => paint(colour));
  }
  const picker = /** @type {HTMLInputElement} */ (byID("colour"));
  picker.addEventListener("change", () => paint(picker.value));

  addEventListener("keydown", (event) => {
    if (event.target === byID("name")) return;
    const chord = event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}` : "";
    const command = commands[keys[chord + event.key.toLowerCase()]];
    const arrow = chord || event.altKey ? undefined : arrows[event.key];
    if (!command && !arrow) return;
    event.preventDefault();
    const pixels = event.shiftKey ? 10 : 1;
    if (arrow) editor.edit((shapes) => shift(shapes, arrow[0] * pixels, arrow[1] * pixels));
    else command();
  });
}
