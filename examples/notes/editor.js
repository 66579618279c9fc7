// The page: forms that call main.go, and a Tiptap editor on the note that the URL names.

import { HocuspocusProvider } from "@hocuspocus/provider";
import { Editor } from "@tiptap/core";
import Collaboration from "@tiptap/extension-collaboration";
import StarterKit from "@tiptap/starter-kit";

const note = new URLSearchParams(location.search).get("note") ?? "";

// Each tab has its own login, so two tabs can be two users.
const token = sessionStorage.getItem("token") ?? "";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} name */
const linkTo = (name) => `?${new URLSearchParams({ note: name })}`;

/**
 * Posts fields with the token, and returns the answer.
 * @param {string} path
 * @param {Record<string, string>} fields
 */
async function post(path, fields = {}) {
  const response = await fetch(path, { method: "POST", body: new URLSearchParams({ ...fields, token }) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * @param {string} id of a form
 * @param {(fields: Record<string, string>) => unknown} action
 */
function onSubmit(id, action) {
  const form = /** @type {HTMLFormElement} */ (element(id));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    element("problem").textContent = "";
    try {
      await action(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])));
    } catch (error) {
      element("problem").textContent = /** @type {Error} */ (error).message;
    }
  });
}

/**
 * Lists the notes that match, and returns who is logged in.
 * @param {Record<string, string>} fields
 */
async function search(fields) {
  /** @type {{user: string, notes: string[] | null}} */
  const { user, notes } = await post("search", fields);
  element("found").replaceChildren(...(notes ?? []).map((name) => {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("a"), { href: linkTo(name), textContent: name }));
    return item;
  }));
  return user;
}

/** @param {string} user */
function openNote(user) {
  const provider = new HocuspocusProvider({ url: `${location.origin.replace("http", "ws")}/sync`, name: `${note}@main`, token });
  const editor = new Editor({
    element: element("editor"),
    editable: false,
    injectCSS: false, // the page's policy allows no inline styles
    extensions: [
      // A trailing node would be an edit by whoever opens the note, even a reader.
      StarterKit.configure({ undoRedo: false, trailingNode: false }),
      Collaboration.configure({ document: provider.document }),
    ],
  });

  // This only mirrors what the server enforces. Offline, the last answer holds.
  let scope = "";
  const show = () => {
    const writes = scope === "read-write";
    if (editor.isEditable !== writes) editor.setEditable(writes, false);
    element("stamp").hidden = !writes;
    element("editor").hidden = scope === "none";
    if (scope === "none") element("status").textContent = "No access";
    else if (!provider.synced) element("status").textContent = "Connecting";
    else if (!writes) element("status").textContent = "Read only";
    else element("status").textContent = provider.hasUnsyncedChanges ? "Saving" : "Saved";
  };
  /** @param {string} now */
  const setScope = (now) => {
    scope = now;
    show();
  };
  provider.on("authenticated", () => setScope(provider.authorizedScope ?? ""));
  provider.on("authenticationFailed", () => setScope("none"));
  for (const event of ["synced", "unsyncedChanges", "disconnect"]) provider.on(event, show);
  show();

  element("title").textContent = note;
  element("share").hidden = !note.startsWith(`${user}/`);
  element("note").hidden = false;
}

const user = await search({});
onSubmit("login", async (fields) => {
  sessionStorage.setItem("token", await post("login", fields));
  location.reload();
});
onSubmit("logout", async () => {
  await post("logout");
  sessionStorage.removeItem("token");
  location.reload();
});
onSubmit("create", ({ title }) => location.assign(linkTo(`${user}/${title}`)));
onSubmit("search", search);
onSubmit("share", (fields) => post("share", { ...fields, note }));
onSubmit("stamp", () => post("stamp", { note }));
element("user").textContent = user;
element(user ? "app" : "login").hidden = false;
if (user && note) openNote(user);
