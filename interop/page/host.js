// Starts what a test needs: a host, and browser windows on its page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */

const { XTXP = "xtxp", CHROMIUM, SCREENSHOTS } = process.env;

export const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/**
 * Serves a document from a new data folder, until the test ends.
 * @param {TestContext} t
 * @param {string} xml
 * @param {string[]} flags
 */
export async function serve(t, xml, ...flags) {
  const cwd = mkdtempSync(join(tmpdir(), "xtxp-page-"));
  writeFileSync(join(cwd, "drawing.svg"), xml);
  /** @param {string} address */
  const start = async (address) => {
    const child = spawn(XTXP, ["serve", "--listen", address, "--data", "data", "--key", "owner.key", ...flags, "drawing.svg"], { cwd, stdio: ["ignore", "pipe", "ignore"] });
    for await (const line of createInterface(child.stdout)) {
      const [pageURL] = /http:\S+\/_page\/\S+/.exec(line) ?? [];
      if (pageURL) return { child, pageURL };
    }
    throw new Error("xtxp serve printed no page URL");
  };
  let { child, pageURL } = await start("127.0.0.1:0");
  const { host, origin, hash } = new URL(pageURL);
  const kill = () => child.kill("SIGKILL") && once(child, "exit");
  t.after(async () => {
    await kill();
    rmSync(cwd, { recursive: true });
  });
  return {
    pageURL,
    url: `ws://${host}/drawing.svg@main`,
    kill,
    restart: async () => ({ child } = await start(host)),
    /** @param {string} token */
    pageURLWith: (token) => pageURL.replace(/token=.*/, `token=${token}`),
    /** @param {string[]} args */
    run: (...args) => execFileSync(XTXP, args, { cwd, encoding: "utf8" }).trim(),
    /** Returns the document as the host has stored it. */
    xml: async () => (await fetch(`${origin}/drawing.svg?token=${new URLSearchParams(hash.slice(1)).get("token")}`)).text(),
  };
}

/**
 * Opens a window that shares nothing with others. Any error in it fails the test.
 * @param {TestContext} t
 * @param {string} pageURL
 * @param {{name?: string, colour?: string, bypassCSP?: boolean}} options
 */
export async function open(t, pageURL, { name = "Otter", colour = "#0369a1", bypassCSP = false } = {}) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 600 }, bypassCSP });
  const page = await context.newPage();
  /** @type {Error[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.addInitScript((user) => window === top && Object.assign(sessionStorage, user), { name, colour });
  await page.goto(pageURL);
  const frame = page.frameLocator("#canvas");

  /** @param {string} id */
  const centre = async (id) => {
    const box = await frame.locator(`#${id}`).boundingBox();
    assert.ok(box, `#${id} is not shown`);
    return /** @type {[number, number]} */ ([box.x + box.width / 2, box.y + box.height / 2]);
  };
  return {
    page,
    frame,
    centre,
    /** @param {string} text */
    status: (text) => until(() => page.locator("#status").textContent(), text),
    /** @param {string} label */
    press: (label) => page.getByRole("button", { name: label, exact: true }).click(),
    /** @param {string} id */
    click: async (id) => page.mouse.click(...(await centre(id))),
    /** @type {(id: string, dx: number, dy: number) => Promise<void>} leaves the button down */
    pull: async (id, dx, dy) => {
      const [x, y] = await centre(id);
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + dx, y + dy, { steps: 4 });
    },
    /** @param {string} id */
    fill: (id) => frame.locator(`#${id}`).evaluate((shape) => getComputedStyle(shape).fill),
    order: async () => (await frame.locator("svg > *").evaluateAll((shapes) => shapes.map((shape) => shape.id))).join(" "),
    /** @param {string} file */
    picture: async (file) => SCREENSHOTS && page.screenshot({ path: join(SCREENSHOTS, `${file}.png`) }),
  };
}

/**
 * Waits until read gives what is wanted, and fails if it never does.
 * @template T
 * @param {() => T | Promise<T>} read
 * @param {T} want
 */
export async function until(read, want) {
  for (const deadline = Date.now() + 20_000; ; await sleep(25)) {
    try {
      return assert.deepEqual(await read(), want);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
