// Ana and Ben use the example, each in a window of their own. The tests are one story, in order.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const { NOTES = "notes", CHROMIUM, SCREENSHOTS } = process.env;

// Both would be markup if they were not kept as text.
const ANA = "ana<i>";
const TITLE = "<img src=x> plans";
const NOTE = `${ANA}/${TITLE}`;

/**
 * Waits until read gives what is wanted, and fails if it never does.
 * @template T
 * @param {() => T | Promise<T>} read
 * @param {T} want
 */
async function until(read, want) {
  for (const deadline = Date.now() + 20_000; ; await sleep(25)) {
    try {
      return assert.deepEqual(await read(), want);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

const LISTEN = await freeAddress();
const origin = `http://${LISTEN}`;
const cwd = mkdtempSync(join(tmpdir(), "xtxp-notes-"));
cpSync(new URL("public", import.meta.url), join(cwd, "public"), { recursive: true });

/** @type {Map<string, string>} */
const passwords = new Map();

/** @param {string[]} users */
async function start(...users) {
  const child = spawn(NOTES, users, { cwd, env: { ...process.env, LISTEN }, stdio: ["ignore", "pipe", "ignore"] });
  createInterface(child.stdout).on("line", (line) => {
    const [user, password] = line.split(" logs in with ");
    passwords.set(user, password);
  });
  await until(async () => (await fetch(origin)).ok && users.every((user) => passwords.has(user)), true);
  return child;
}

let server = await start(ANA, "ben");

async function crash() {
  server.kill("SIGKILL");
  await once(server, "exit");
}

const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(async () => {
  await browser.close();
  server.kill("SIGKILL");
  rmSync(cwd, { recursive: true });
});

/** @type {Error[]} */
const errors = [];

/**
 * Opens a window that shares nothing with the other.
 * @param {string} user
 */
async function windowOf(user) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 560 } });
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(origin);
  /**
   * Fills in a form, and waits for the server's answer.
   * @param {string} form
   * @param {Record<string, string>} fields
   */
  const submit = async (form, fields = {}) => {
    for (const [name, value] of Object.entries(fields)) await page.fill(`#${form} [name=${name}]`, value);
    await Promise.all([page.waitForResponse(`${origin}/${form}`), page.click(`#${form} button`)]);
  };
  return {
    page,
    submit,
    logIn: (password = passwords.get(user) ?? "") => submit("login", { user, password }),
    open: () => page.goto(`${origin}/?${new URLSearchParams({ note: NOTE })}`),
    /** @param {string} text */
    status: (text) => until(() => page.locator("#status").textContent(), text),
    /** @param {string[]} paragraphs */
    shows: (...paragraphs) => until(() => page.locator(".tiptap p").allTextContents(), paragraphs),
    /** @param {string} text is added to the first paragraph */
    type: async (text) => {
      // Clicks that follow each other quickly would select the paragraph.
      await page.locator(".tiptap").evaluate((/** @type {HTMLElement & {editor: import("@tiptap/core").Editor}} */ { editor }) => {
        editor.commands.setTextSelection(editor.state.doc.child(0).nodeSize - 1);
        editor.view.focus();
      });
      await page.keyboard.type(text);
    },
    /** @type {(q: string, notes: string[]) => Promise<void>} */
    finds: (q, notes) => until(async () => {
      await submit("search", { q });
      return page.locator("#found a").allTextContents();
    }, notes),
    token: () => page.evaluate(() => sessionStorage.getItem("token") ?? ""),
  };
}

/**
 * Posts a form as no page of the example would.
 * @param {string} form
 * @param {Record<string, string>} fields
 */
const post = (form, fields = {}) => fetch(`${origin}/${form}`, { method: "POST", body: new URLSearchParams({ note: NOTE, ...fields }) });

const [ana, ben] = await Promise.all([windowOf(ANA), windowOf("ben")]);

let broken = false;

/**
 * Runs one part of the story, unless an earlier one has failed.
 * @param {string} name
 * @param {() => Promise<void>} run
 */
const step = (name, run) => test(name, async (t) => {
  if (broken) return t.skip();
  broken = true;
  await run();
  broken = false;
});

/** @param {string} level */
async function shareWithBen(level) {
  await ana.page.selectOption("#share select", level);
  await ana.submit("share", { user: "ben" });
}

step("only the right password logs in", async () => {
  await ben.logIn(passwords.get(ANA));
  await until(() => ben.page.locator("#problem").innerText(), "wrong name or password");
  assert.equal(await ben.token(), "");
  await Promise.all([ana.logIn(), ben.logIn()]);
  await until(() => ana.page.locator("#user").textContent(), ANA);
  await until(() => ben.page.locator("#user").textContent(), "ben");
});

step("a new note is its owner's alone", async () => {
  await ana.page.fill("#create input", TITLE);
  await ana.page.click("#create button");
  await ana.status("Saved");
  await ana.type("Buy <b>figs");
  await ben.open();
  await ben.status("No access");
  await ana.finds("FIGS", [NOTE]);
  await ana.finds("plums", []);
  await ben.shows("");
  assert.deepEqual(await (await post("search", { token: await ben.token() })).json(), { user: "ben", notes: [] });
  assert.deepEqual(await (await post("search")).json(), { user: "", notes: [] });
});

step("a reader follows and finds it, and changes nothing", async () => {
  await shareWithBen("read");
  await ben.open();
  await ben.status("Read only");
  await ben.type("no");
  await ana.type(",");
  await ben.shows("Buy <b>figs,");
  await ben.finds("figs", [NOTE]);
  const token = await ben.token();
  assert.equal((await post("stamp", { token })).status, 400);
  assert.equal((await post("share", { token, user: "eve", level: "write" })).status, 400);
  assert.equal((await post("share", { note: "/x", user: "eve", level: "write" })).status, 400);
});

step("the right to write reaches an open window, and typing goes both ways", async () => {
  await shareWithBen("write");
  await ben.status("Saved");
  await ben.type(" pears");
  await ana.shows("Buy <b>figs, pears");
  await ana.type(",");
  await ben.shows("Buy <b>figs, pears,");
});

const STAMP = `Reviewed by ${ANA}`;

step("the server's edit appears in both windows", async () => {
  await ana.submit("stamp");
  await ana.shows("Buy <b>figs, pears,", STAMP);
  await ben.shows("Buy <b>figs, pears,", STAMP);
  if (SCREENSHOTS) await ana.page.screenshot({ path: join(SCREENSHOTS, "notes.png") });
});

step("a crash loses nothing that was saved or typed meanwhile, and the index catches up", async () => {
  await ben.type(" limes");
  await ana.shows("Buy <b>figs, pears, limes", STAMP);
  await crash();
  await ben.status("Connecting");
  await ben.page.context().setOffline(true);
  await ben.type(", kiwis");
  server = await start();
  await ana.finds("limes", [NOTE]);
  await ben.page.context().setOffline(false);
  await ben.status("Saved");
  await ana.shows("Buy <b>figs, pears, limes, kiwis", STAMP);
});

step("the loss of a right reaches an open window", async () => {
  await shareWithBen("read");
  await ben.status("Read only");
  await shareWithBen("none");
  await ben.status("No access");
  await ana.type(", dates");
  await ana.status("Saved");
  await ben.finds("", []);
  await ben.shows("Buy <b>figs, pears, limes, kiwis", STAMP);
});

step("logging out ends the token and the windows that use it", async () => {
  const token = await ana.token();
  assert.equal((await post("logout", { token })).status, 200);
  await ana.status("No access");
  assert.deepEqual(await (await post("search", { token })).json(), { user: "", notes: [] });
  assert.deepEqual(errors, []);
});
