// The page's copy of the document: the host's changes, applied to the DOM.

import { SVG, allowElement, showAttribute, withoutLoads } from "./allow.js";

/**
 * @typedef {object} Change
 * @property {"insert" | "move" | "remove" | "attr" | "text"} op
 * @property {string} id
 * @property {string} [parent] absent at top level
 * @property {string} [after] the sibling before it; absent for the first
 * @property {"element" | "text" | "cdata"} [kind] absent for a comment and the like
 * @property {string} [space]
 * @property {string} [name]
 * @property {string} [value] absent when an attribute is removed
 * @property {number} [offset]
 * @property {number} [deleted]
 */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {Element | CharacterData} dom a comment, for a node that is not shown
 * @property {Element | DocumentFragment} [inside] holds the children; a fragment keeps them off the screen
 * @property {Item} [parent]
 * @property {Map<string, string>} attrs all of them, shown or not, by expanded name
 */

/** @typedef {Item & {dom: SVGGraphicsElement}} Shape */

const LAYER = "{http://www.inkscape.org/namespaces/inkscape}groupmode";
const groups = new Set(["svg", "g", "a", "switch"]);
const leaves = new Set(["rect", "circle", "ellipse", "line", "polyline", "polygon", "path", "text", "image", "use"]);

export class Drawing {
  /** @type {Map<string, Item>} */ #items = new Map();
  /** @type {WeakMap<Node, Item>} */ #byDOM = new WeakMap();

  /** @param {HTMLElement} paper holds the top-level nodes */
  constructor(paper) {
    this.paper = paper;
  }

  clear() {
    this.#items.clear();
    this.paper.replaceChildren();
  }

  /** @param {Change[]} changes */
  apply(changes) {
    /** @type {Set<Item | undefined>} */
    const touched = new Set();
    for (const change of changes) {
      const item = change.op === "insert" ? this.#create(change) : this.#items.get(change.id);
      if (!item) continue;
      const { space = "", name = "", value } = change;
      touched.add(item.parent);
      switch (change.op) {
        case "insert":
        case "move":
          this.#place(item, change);
          touched.add(item.parent);
          break;
        case "remove":
          item.dom.remove();
          break;
        case "attr":
          if (value === undefined) item.attrs.delete(expanded(space, name));
          else item.attrs.set(expanded(space, name), value);
          if ("localName" in item.dom) showAttribute(item.dom, space, name, value);
          break;
        case "text":
          if ("data" in item.dom) item.dom.replaceData(change.offset ?? 0, change.deleted ?? 0, value ?? "");
      }
    }
    for (const item of touched) if (item) showText(item);
  }

  /** @param {Change} change */
  #create({ id, kind, space = "", name = "" }) {
    const owner = this.paper.ownerDocument;
    /** @type {Item} */
    let item;
    if (kind === "element" && allowElement(space, name)) {
      const dom = owner.createElementNS(SVG, name);
      item = { id, dom, inside: name === "style" ? undefined : dom, attrs: new Map() };
    } else {
      item = { id, dom: kind === "text" || kind === "cdata" ? owner.createTextNode("") : owner.createComment(""), attrs: new Map() };
    }
    if (kind !== "text") item.inside ??= owner.createDocumentFragment();
    this.#items.set(id, item);
    this.#byDOM.set(item.dom, item);
    return item;
  }

  /**
   * @param {Item} item
   * @param {Change} change
   */
  #place(item, { parent, after }) {
    item.parent = this.#items.get(parent ?? "");
    if (after) this.#items.get(after)?.dom.after(item.dom);
    else (parent ? item.parent?.inside : this.paper)?.prepend(item.dom);
  }

  /** The root element, if the document is an SVG drawing. */
  get root() {
    const dom = this.paper.firstElementChild;
    return dom?.localName === "svg" ? this.#shapeOf(dom) : undefined;
  }

  /**
   * Returns the shape with this ID, if it is in the drawing.
   * @param {string} id
   */
  shape(id) {
    const dom = this.#items.get(id)?.dom;
    return dom?.isConnected && dom.parentNode !== this.paper ? this.#shapeOf(dom) : undefined;
  }

  /** @param {Node} dom */
  #shapeOf(dom) {
    return groups.has(dom.nodeName) || leaves.has(dom.nodeName) ? /** @type {Shape | undefined} */ (this.#byDOM.get(dom)) : undefined;
  }

  /**
   * Returns the shapes directly inside an item, back to front.
   * @param {Item | undefined} item
   */
  children(item) {
    return [...(item?.inside?.children ?? [])].flatMap((dom) => this.#shapeOf(dom) ?? []);
  }

  /**
   * Returns the shapes that paint something, at any depth in these.
   * @param {Shape[]} shapes
   */
  leaves(shapes) {
    const all = [...shapes];
    for (const shape of all) for (const child of this.children(shape)) all.push(child);
    return all.filter((shape) => leaves.has(shape.dom.localName));
  }

  /**
   * Returns the shapes that one picks from inside an item: its children, with
   * layers and groups that wrap everything opened up.
   * @param {Item | undefined} item
   */
  choices(item) {
    let shapes = this.children(item);
    for (;;) {
      // draw.io ends each file with a switch that shows nothing.
      const [only, other] = shapes.filter((shape) => shape.dom.localName !== "switch");
      if (other || !groups.has(only?.dom.localName)) break;
      shapes = shapes.flatMap((shape) => (shape === only ? this.children(shape) : [shape]));
    }
    return shapes.flatMap((shape) => (shape.attrs.get(LAYER) === "layer" ? this.children(shape) : [shape]));
  }

  /**
   * Returns the shapes at a point of the window, from the outermost that can
   * be picked to the innermost.
   * @param {number} x
   * @param {number} y
   */
  shapesAt(x, y) {
    /** @type {Shape[]} */
    const chain = [];
    for (let dom = this.paper.ownerDocument.elementFromPoint(x, y); dom; dom = dom.parentElement) {
      const shape = this.#shapeOf(dom);
      if (shape) chain.push(shape);
    }
    const choices = new Set(this.choices(this.root));
    return chain.slice(0, chain.findIndex((shape) => choices.has(shape)) + 1).toReversed();
  }
}

/**
 * @param {string} space
 * @param {string} name
 */
const expanded = (space, name) => (space ? `{${space}}${name}` : name);

/**
 * Shows the text of a CDATA section or a style sheet, whose children are kept
 * off the screen so that CSS is checked whole.
 * @param {Item} item
 */
function showText({ dom, inside, parent }) {
  if (dom.nodeName === "style") {
    dom.textContent = withoutLoads(inside?.textContent ?? "");
  } else if (dom.nodeName === "#text") {
    dom.textContent = inside?.textContent ?? "";
    if (parent?.dom.nodeName === "style") showText(parent);
  }
}
