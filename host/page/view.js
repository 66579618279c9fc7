// Where the paper lies in the window, and the overlay drawn over it.

import { byID, make } from "./dom.js";

/** @import { Drawing, Shape } from "./drawing.js" */
/** @import { Person, Point } from "./people.js" */

const MARGIN = { side: 32, top: 32, bottom: 84 }; // the tools float at the bottom

export class View {
  x = 0;
  y = 0;
  zoom = 1;
  /** Whether the paper follows the window's size, as it does until it is moved. */
  fitted = true;

  /** @param {Drawing} drawing */
  constructor(drawing) {
    this.drawing = drawing;
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    this.fitted = false;
    this.x += dx;
    this.y += dy;
  }

  /**
   * @param {Point} point stays where it is
   * @param {number} factor
   */
  zoomAt(point, factor) {
    const [x, y] = this.toPaper(point);
    const zoom = Math.min(256, Math.max(1 / 256, this.zoom * factor));
    this.pan(x * (this.zoom - zoom), y * (this.zoom - zoom));
    this.zoom = zoom;
  }

  /** @type {(point: Point) => Point} */
  toPaper = ([x, y]) => [(x - this.x) / this.zoom, (y - this.y) / this.zoom];

  /** Lays out the paper. */
  layout() {
    const { paper, root } = this.drawing;
    paper.hidden = !root;
    if (!root) return;
    const [width, height] = paperSize(root);
    if (this.fitted) {
      const stage = byID("stage");
      const room = [stage.clientWidth - 2 * MARGIN.side, stage.clientHeight - MARGIN.top - MARGIN.bottom];
      this.zoom = Math.max(1 / 256, Math.min(room[0] / width, room[1] / height));
      this.x = MARGIN.side + (room[0] - width * this.zoom) / 2;
      this.y = MARGIN.top + (room[1] - height * this.zoom) / 2;
    }
    paper.style.cssText = `width:${width}px;height:${height}px;--zoom:${this.zoom};transform:translate(${this.x}px,${this.y}px) scale(${this.zoom})`;
    byID("fit").textContent = `${Math.round(100 * this.zoom)}%`;
  }

  /**
   * @param {Shape[]} selection
   * @param {Shape | undefined} hover
   * @param {Person[]} people
   */
  drawOverlay(selection, hover, people) {
    const overlay = document.createDocumentFragment();
    for (const { selection: ids, colour, drag } of people) {
      for (const shape of ids.flatMap((id) => this.drawing.shape(id) ?? [])) overlay.append(this.#box(shape, drag ? "other moving" : "other", colour, drag));
    }
    if (hover?.dom.isConnected && !selection.includes(hover)) overlay.append(this.#box(hover, "hover"));
    for (const shape of selection) overlay.append(this.#box(shape, "own"));
    for (const { name, colour, cursor } of people) {
      if (!cursor) continue;
      const pointer = make("div", { className: "cursor", colour }, make("span", {}, name));
      pointer.style.translate = `${this.x + cursor[0] * this.zoom}px ${this.y + cursor[1] * this.zoom}px`;
      overlay.append(pointer);
    }
    byID("overlay").replaceChildren(overlay);
  }

  /**
   * @param {Shape} shape
   * @param {string} kind
   * @param {string} [colour]
   * @param {Point} offset in the paper's pixels
   */
  #box(shape, kind, colour, [dx, dy] = [0, 0]) {
    const { x, y, width, height } = shape.dom.getBoundingClientRect();
    const box = make("div", { className: `box ${kind}`, colour, hidden: width + height === 0 });
    Object.assign(box.style, { left: `${x + dx * this.zoom}px`, top: `${y + dy * this.zoom}px`, width: `${width}px`, height: `${height}px` });
    return box;
  }
}

/**
 * Returns the size that the drawing asks for, in pixels.
 * @param {Shape} root
 * @returns {Point}
 */
function paperSize({ dom }) {
  const svg = /** @type {SVGSVGElement} */ (dom);
  const [width, height] = [svg.width.baseVal, svg.height.baseVal].map((length) => (length.unitType === SVGLength.SVG_LENGTHTYPE_PERCENTAGE ? 0 : length.value));
  if (width > 0 && height > 0) return [width, height];
  const box = svg.viewBox.baseVal;
  return box?.width > 0 && box.height > 0 ? [box.width, box.height] : [width || 800, height || 600];
}
