// The list of shapes beside the drawing, front to back.

import { byID, make } from "./dom.js";
import { paintOf } from "./edits.js";

/** @import { Drawing, Shape } from "./drawing.js" */

const LABEL = "{http://www.inkscape.org/namespaces/inkscape}label";
const MAX_ROWS = 200;

/**
 * @param {Drawing} drawing
 * @param {Shape[]} selection
 * @param {(shape: Shape, add: boolean) => void} pick
 */
export function showShapes(drawing, selection, pick) {
  const list = byID("shapes");
  const focused = list.querySelector(":focus")?.getAttribute("value");
  const shapes = drawing.choices(drawing.root).toReversed();
  const rows = shapes.slice(0, MAX_ROWS).map((shape) => {
    const { attrs, dom } = shape;
    const label = attrs.get(LABEL) ?? attrs.get("id") ?? dom.textContent?.trim().slice(0, 60);
    const row = make("button", {
      value: shape.id,
      colour: colourOf(drawing, shape),
      ariaPressed: String(selection.some((picked) => dom.contains(picked.dom))),
    }, make("span", {}, label || dom.localName), make("small", {}, label ? dom.localName : ""));
    row.addEventListener("click", (event) => pick(shape, event.shiftKey));
    return row;
  });
  list.replaceChildren(...rows);
  if (shapes.length > MAX_ROWS) list.append(make("p", {}, `and ${shapes.length - MAX_ROWS} more`));
  rows.find((row) => row.value === focused)?.focus();
}

/**
 * Returns the plain colour of a shape's backmost part, if it has one.
 * @param {Drawing} drawing
 * @param {Shape} shape
 */
function colourOf(drawing, shape) {
  for (let [inner] = drawing.children(shape); inner; [inner] = drawing.children(inner)) shape = inner;
  const { value } = paintOf(shape);
  return value.startsWith("rgb") ? value : undefined;
}
