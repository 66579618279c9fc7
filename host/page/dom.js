// Small helpers for the page's own elements.

/** @param {string} id */
export function byID(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Makes an element. Strings among its children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> & {colour?: string}} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, { colour, ...properties }, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (colour) element.style.setProperty("--colour", colour);
  element.append(...children);
  return element;
}

/**
 * Returns a function that has fn called soon, once however often it is asked.
 * @param {(run: () => void) => void} schedule
 * @param {() => void} fn
 */
export function batched(schedule, fn) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    schedule(() => {
      waiting = false;
      fn();
    });
  };
}
