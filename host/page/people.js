// Who is here. A state is Yjs awareness: `user` as Yjs editors write it, and
// `page` for the pointer, the selection and a drag, in the paper's pixels.

import { byID, make } from "./dom.js";

/** @typedef {[x: number, y: number]} Point */
/** @typedef {{name: string, colour: string, cursor?: Point, drag?: Point, selection: string[]}} Person */

const colours = ["#e11d48", "#c2410c", "#047857", "#0369a1", "#9333ea", "#be185d", "#0f766e", "#4d7c0f"];
const names = ["Otter", "Heron", "Lynx", "Wren", "Ibex", "Newt", "Marten", "Plover", "Tapir", "Gecko", "Stoat", "Finch"];
const MAX_AVATARS = 6;
export const MAX_SHARED_SELECTION = 50;

/** @param {string[]} list */
const anyOf = (list) => list[Math.floor(Math.random() * list.length)];

/**
 * Returns this page's user, whose name can be edited and lasts as long as the tab.
 * @param {() => void} changed
 */
export function introduce(changed) {
  const user = { name: sessionStorage.getItem("name") || anyOf(names), color: sessionStorage.getItem("colour") ?? anyOf(colours) };
  const input = /** @type {HTMLInputElement} */ (byID("name"));
  const remember = () => {
    sessionStorage.setItem("name", user.name);
    sessionStorage.setItem("colour", user.color);
  };
  remember();
  input.value = user.name;
  input.style.setProperty("--colour", user.color);
  input.addEventListener("input", () => {
    user.name = input.value;
    remember();
    changed();
  });
  return user;
}

/** @type {(p: any) => Point | undefined} */
const point = (p) => (Number.isFinite(p?.[0]) && Number.isFinite(p?.[1]) ? [p[0], p[1]] : undefined);

/**
 * Reads another client's state, which may be any JSON at all.
 * @param {any} state
 * @returns {Person}
 */
export function readPerson({ user, page }) {
  return {
    name: (typeof user?.name === "string" && user.name.trim().slice(0, 32)) || "Guest",
    colour: typeof user?.color === "string" && /^#[\da-f]{6}$/i.test(user.color) ? user.color : "#646b85",
    cursor: point(page?.cursor),
    drag: point(page?.drag),
    selection: Array.isArray(page?.selection) ? page.selection.slice(0, MAX_SHARED_SELECTION) : [],
  };
}

/** @param {Person[]} people */
export function showPeople(people) {
  const avatars = people.slice(0, MAX_AVATARS).map(({ name, colour }) => make("li", { colour, title: name }, [...name][0].toUpperCase()));
  if (people.length > MAX_AVATARS) avatars.push(make("li", {}, `+${people.length - MAX_AVATARS}`));
  const list = byID("people");
  if (list.childElementCount !== avatars.length || avatars.some((avatar, i) => !avatar.isEqualNode(list.children[i]))) list.replaceChildren(...avatars);
}
