// What each command does to the document, as edits for the host to make.

/** @import { Drawing, Shape } from "./drawing.js" */

/**
 * @typedef {{op: "set", id: string, name: string, value: string}
 *   | {op: "before" | "after", id: string, sibling: string}
 *   | {op: "remove", id: string}} Edit
 */

const NUMBER = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const leadingTranslate = new RegExp(String.raw`^\s*translate\(\s*(${NUMBER})(?:[\s,]+(${NUMBER}))?\s*\)[\s,]*`);

/**
 * Returns the transform that puts a shape dx, dy screen pixels from where the
 * document has it. Repeated drags add up in one translation.
 * @param {Shape} shape
 * @param {number} dx
 * @param {number} dy
 */
export function shifted(shape, dx, dy) {
  const toParent = /** @type {SVGGraphicsElement} */ (shape.dom.parentNode).getScreenCTM()?.inverse() ?? new DOMMatrix();
  const { a, b, c, d } = toParent;
  const digits = Math.min(12, Math.max(0, Math.ceil(1 - Math.log10(Math.hypot(a, b))))); // to a tenth of a pixel
  const old = shape.attrs.get("transform") ?? "";
  const [translate = "", x = 0, y = 0] = leadingTranslate.exec(old) ?? [];
  /** @type {(from: string | number, by: number) => number} */
  const add = (from, by) => Number((Number(from) + Number(by.toFixed(digits))).toPrecision(12));
  return `translate(${add(x, a * dx + c * dy)} ${add(y, b * dx + d * dy)}) ${old.slice(translate.length)}`.trim();
}

/**
 * @param {Shape[]} shapes
 * @param {number} dx
 * @param {number} dy
 * @returns {Edit[]}
 */
export function shift(shapes, dx, dy) {
  return shapes.map((shape) => ({ op: "set", id: shape.id, name: "transform", value: shifted(shape, dx, dy) }));
}

/**
 * Returns the property that gives a shape its colour: a line has only a stroke.
 * @param {Shape} shape
 */
export function paintOf({ dom }) {
  const { fill, stroke } = getComputedStyle(dom);
  return stroke !== "none" && (fill === "none" || dom.localName === "line") ? { name: "stroke", value: stroke } : { name: "fill", value: fill };
}

/**
 * Returns the parts of a shape that take its colour. A label keeps its own
 * unless the shape is nothing but text.
 * @param {Drawing} drawing
 * @param {Shape} shape
 */
export function paintedParts(drawing, shape) {
  const parts = drawing.leaves([shape]).filter((part) => part === shape || paintOf(part).value !== "none");
  const bodies = parts.filter((part) => part.dom.localName !== "text");
  return bodies.length > 0 ? bodies : parts;
}

/**
 * @param {Drawing} drawing
 * @param {Shape[]} shapes
 * @param {string} colour
 * @returns {Edit[]}
 */
export function recolour(drawing, shapes, colour) {
  const hasSheet = drawing.paper.querySelector("style") !== null;
  return shapes.flatMap((shape) => paintedParts(drawing, shape)).map((part) => {
    const { name } = paintOf(part);
    const style = part.attrs.get("style") ?? "";
    const declaration = new RegExp(String.raw`(^|;)(\s*${name}\s*:)[^;]*`, "gi");
    // CSS outranks an attribute, so the colour goes where it will show.
    if (declaration.test(style)) return { op: "set", id: part.id, name: "style", value: style.replace(declaration, `$1$2${colour}`) };
    if (hasSheet) return { op: "set", id: part.id, name: "style", value: `${name}:${colour};${style}` };
    return { op: "set", id: part.id, name, value: colour };
  });
}

/**
 * Moves shapes among their siblings, and keeps their own order.
 * @param {Drawing} drawing
 * @param {Shape[]} shapes
 * @param {"before" | "after"} op towards the back or the front
 * @param {boolean} allTheWay or by one step
 */
export function reorder(drawing, shapes, op, allTheWay) {
  const moving = new Set(shapes);
  /** @type {Edit[]} */
  const edits = [];
  for (const parent of new Set(shapes.map((shape) => shape.parent))) {
    const siblings = drawing.children(parent);
    /** @type {Shape | undefined} */
    let passed; // walking back from the end that they move towards
    for (const shape of op === "after" ? siblings.toReversed() : siblings) {
      if (!moving.has(shape)) passed = allTheWay ? (passed ?? shape) : shape;
      else if (passed) edits.push({ op, id: shape.id, sibling: passed.id });
    }
  }
  return edits;
}
