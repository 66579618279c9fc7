// The mouse, pen or finger on the drawing: picking, dragging, panning, zooming.

import { byID } from "./dom.js";

/** @import { Shape } from "./drawing.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Point } from "./people.js" */

const SLACK = 3; // pixels that a click may wander

/** @param {Editor} editor */
export function followPointer(editor) {
  const stage = byID("stage");
  const { drawing, view } = editor;
  /** @type {{start: Point, last: Point, shape?: Shape, moved: boolean} | undefined} */
  let press;

  /** @type {(event: MouseEvent) => Point} */
  const pointOf = (event) => {
    const { x, y } = stage.getBoundingClientRect();
    return [event.clientX - x, event.clientY - y];
  };

  /**
   * A click picks the outermost shape, or one beside the selection if that is
   * inside a group. With Ctrl or Cmd it picks the innermost.
   * @param {MouseEvent} event
   */
  const shapeAt = (event) => {
    const chain = drawing.shapesAt(...pointOf(event));
    if (event.ctrlKey || event.metaKey) return chain.at(-1);
    const parents = new Set(editor.selection.map((shape) => shape.parent));
    return chain.findLast((shape) => parents.has(shape.parent)) ?? chain.at(0);
  };

  stage.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button > 1) return;
    stage.setPointerCapture(event.pointerId);
    const shape = event.button === 0 ? shapeAt(event) : undefined;
    if (shape && (event.shiftKey || !editor.selection.includes(shape))) editor.pick(shape, event.shiftKey);
    press = { start: pointOf(event), last: pointOf(event), shape, moved: false };
  });

  stage.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    const [x, y] = pointOf(event);
    if (press && (press.moved ||= Math.hypot(x - press.start[0], y - press.start[1]) > SLACK)) {
      stage.classList.add("dragging");
      if (press.shape && editor.writable) editor.drag([x - press.start[0], y - press.start[1]]);
      else view.pan(x - press.last[0], y - press.last[1]);
      press.last = [x, y];
    }
    editor.point(view.toPaper([x, y]), press ? undefined : shapeAt(event));
  });

  stage.addEventListener("pointerup", (event) => {
    if (!event.isPrimary || !press) return;
    if (press.moved) editor.drop();
    else if (event.button === 0 && !event.shiftKey) editor.select(press.shape ? [press.shape] : []);
  });

  stage.addEventListener("lostpointercapture", () => {
    press = undefined;
    stage.classList.remove("dragging");
    editor.drag(undefined);
  });

  stage.addEventListener("pointerleave", () => editor.point(undefined, undefined));

  stage.addEventListener("dblclick", (event) => {
    const chain = drawing.shapesAt(...pointOf(event));
    const inner = chain.at(chain.findIndex((shape) => editor.selection.includes(shape)) + 1);
    if (inner) editor.select([inner]);
  });

  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) view.zoomAt(pointOf(event), Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150));
    else view.pan(-event.deltaX, -event.deltaY);
    editor.redraw();
  }, { passive: false });
}
