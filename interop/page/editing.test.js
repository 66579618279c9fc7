// Two people edit one drawing, each in a window of their own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, serve, until } from "./host.js";

const drawing = readFileSync(new URL("drawing.svg", import.meta.url), "utf8");
const ORDER = "sky sun cloud far-hills near-hills sea waves lighthouse boat";
const [RED, GREEN, YELLOW] = ["rgb(239, 68, 68)", "rgb(34, 197, 94)", "rgb(250, 204, 21)"];

/**
 * @param {import("node:test").TestContext} t
 * @param {string[]} flags
 */
async function twoWindows(t, xml = drawing, ...flags) {
  const host = await serve(t, xml, ...flags);
  const a = await open(t, host.pageURL);
  const b = await open(t, host.pageURL, { name: "Heron", colour: "#e11d48" });
  await a.status("Saved");
  await b.status("Saved");
  return { host, a, b };
}

/**
 * Waits until a shape is within a pixel of a point.
 * @param {Awaited<ReturnType<typeof open>>} window
 * @param {string} id
 * @param {[number, number]} point
 */
const untilAt = (window, id, [x, y]) => until(async () => {
  const [gotX, gotY] = await window.centre(id);
  return Math.hypot(gotX - x, gotY - y) < 1 ? [x, y] : [gotX, gotY];
}, [x, y]);

test("each sees who else is there, what they select, and when they leave", async (t) => {
  const { a, b } = await twoWindows(t);
  await a.click("sun");
  await b.click("hull");
  await until(() => a.page.locator(".cursor").allTextContents(), ["Heron"]);
  await until(() => a.page.locator(".box.other").count(), 1);
  await until(() => a.page.locator("#shapes [aria-pressed=true] span").allTextContents(), ["sun"]);
  const pointer = await a.page.locator(".cursor").boundingBox();
  const [x, y] = await a.centre("hull");
  assert.ok(pointer && Math.hypot(pointer.x - x, pointer.y - y) < 2, "the pointer is where its owner has it");
  await a.picture("page");

  await b.page.locator("#name").fill("<b>Wren</b>");
  await until(() => a.page.locator(".cursor").allTextContents(), ["<b>Wren</b>"]);
  await b.page.close();
  await until(() => a.page.locator("#people li").count(), 0);
});

test("a drag shows as it happens, and is one step of undo", async (t) => {
  const { host, a, b } = await twoWindows(t);
  const [x, y] = await a.centre("sun");
  await a.pull("sun", 60, -20);
  await untilAt(a, "sun", [x + 60, y - 20]);
  await until(() => b.page.locator(".box.moving").count(), 1);
  await b.picture("dragging");
  await a.page.mouse.up();
  await untilAt(b, "sun", [x + 60, y - 20]);
  await a.page.keyboard.press("Shift+ArrowDown");
  await a.page.keyboard.press("Shift+ArrowDown");
  await untilAt(b, "sun", [x + 60, y]);
  assert.match(await host.xml(), /id="sun"[^>]* transform="translate\([\d.]+ -?[\d.]+\)"/);
  for (let i = 0; i < 3; i++) await a.page.keyboard.press("Control+z");
  await untilAt(b, "sun", [x, y]);
  await a.status("Saved");
  assert.doesNotMatch(await host.xml(), /id="sun"[^>]* transform/);
  await a.press("Redo");
  await untilAt(b, "sun", [x + 60, y - 20]);
});

test("a shape inside a rotated group follows the pointer, at any zoom", async (t) => {
  const { a, b } = await twoWindows(t);
  await a.page.mouse.move(...(await a.centre("hull")));
  await a.page.keyboard.down("Control");
  await a.page.mouse.wheel(0, -40);
  await a.page.keyboard.up("Control");
  await until(async () => (await a.page.locator("#fit").textContent()) === (await b.page.locator("#fit").textContent()), false);
  await a.page.mouse.dblclick(...(await a.centre("hull")));
  const [[x, y], sail] = [await a.centre("hull"), await a.centre("mainsail")];
  await a.pull("hull", 90, 10);
  await a.page.mouse.up();
  await until(async () => (await b.frame.locator("#hull").getAttribute("transform")) !== null, true);
  await untilAt(a, "hull", [x + 90, y + 10]);
  await untilAt(a, "mainsail", sail);
});

test("undo leaves the other person's edits alone", async (t) => {
  const { host, a, b } = await twoWindows(t);
  await a.click("sun");
  await a.press("Red");
  await until(() => b.fill("sun"), RED);
  await b.click("hull");
  await b.press("Green");
  await until(() => Promise.all(["hull", "jib", "mainsail"].map(a.fill)), [GREEN, GREEN, GREEN]);
  assert.match(await host.xml(), /style="fill:#22c55e;opacity:1"/);
  await a.press("Undo");
  await until(() => Promise.all(["sun", "hull"].map(b.fill)), [YELLOW, GREEN]);
});

test("a colour shows over a style sheet, and on a line", async (t) => {
  const { a, b } = await twoWindows(t, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">
    <style><![CDATA[ svg > .box { fill: #facc15 } ]]></style>
    <rect id="box" class="box" width="40" height="40"/><path id="line" d="M50 50l40 40" fill="none" stroke="#000"/></svg>`);
  await until(() => b.fill("box"), YELLOW);
  await a.page.keyboard.press("Control+a");
  await a.press("Red");
  await until(() => Promise.all(["box", "line"].map(b.fill)), [RED, "none"]);
  assert.equal(await b.frame.locator("#line").evaluate((line) => getComputedStyle(line).stroke), RED);
});

for (const flags of [[], ["--plain"]]) {
  test(`reorder, delete and undo ${flags}`, async (t) => {
    const { a, b } = await twoWindows(t, drawing, ...flags);
    await a.click("sun");
    await a.page.getByRole("button", { name: "cloud" }).click({ modifiers: ["Shift"] });
    for (const [label, order] of [
      ["Bring forward", "sky far-hills sun cloud near-hills sea waves lighthouse boat"],
      ["Bring to front", "sky far-hills near-hills sea waves lighthouse boat sun cloud"],
      ["Send backward", "sky far-hills near-hills sea waves lighthouse sun cloud boat"],
      ["Send to back", "sun cloud sky far-hills near-hills sea waves lighthouse boat"],
      ["Delete", "sky far-hills near-hills sea waves lighthouse boat"],
      ["Undo", "sun cloud sky far-hills near-hills sea waves lighthouse boat"],
    ]) {
      await a.press(label);
      await until(b.order, order);
    }
    assert.equal(await b.frame.locator("#cloud > *").count(), 3);
    for (let i = 0; i < 4; i++) await a.press("Undo");
    await until(b.order, ORDER);
    await until(a.order, ORDER);
  });
}

test("a drag survives a reorder by someone else", async (t) => {
  const { a, b } = await twoWindows(t);
  const [x, y] = await a.centre("sun");
  await a.pull("sun", 40, 0);
  await b.click("sun");
  await b.press("Bring to front");
  await until(a.order, "sky cloud far-hills near-hills sea waves lighthouse boat sun");
  await a.page.mouse.up();
  await untilAt(b, "sun", [x + 40, y]);
});

test("what was saved outlives the host, and the pages come back", async (t) => {
  const { host, a, b } = await twoWindows(t);
  await a.click("sun");
  await a.press("Red");
  await until(() => a.fill("sun"), RED);
  await a.status("Saved");
  await host.kill();
  await a.status("Reconnecting");
  assert.ok(await a.page.locator("#delete").isDisabled());
  await host.restart();
  await a.status("Saved");
  await b.status("Saved");
  await until(() => b.fill("sun"), RED);
  await a.press("Delete");
  await until(b.order, ORDER.replace("sun ", ""));
});

test("a read token watches, and a revocation or a bad token closes the page", async (t) => {
  const host = await serve(t, drawing);
  const key = host.run("keygen", "guest.key");
  host.run("grant", "--key", "owner.key", host.url, key, "write");
  const owner = await open(t, host.pageURL);
  const guest = await open(t, host.pageURLWith(host.run("token", "--key", "guest.key", "--level", "read", host.url).replace(/.*token=/s, "")));
  await guest.status("View only");
  assert.ok(await guest.page.locator("#tools").isHidden());
  await guest.click("sun");
  await guest.page.keyboard.press("Delete");
  await owner.click("sun");
  await owner.press("Red");
  await until(() => guest.fill("sun"), RED);
  assert.equal(await owner.order(), ORDER);

  host.run("grant", "--key", "owner.key", host.url, key, "none");
  await guest.status("Closed");
  assert.equal(await guest.order(), "");
  await guest.picture("revoked");
  const stranger = await open(t, host.pageURLWith("wrong"));
  await stranger.status("Closed");
  assert.match((await stranger.page.locator("#notice").textContent()) ?? "", /not valid/);
});

test("a document that is no drawing says so", async (t) => {
  const { a } = await twoWindows(t, "<notes><note>one</note></notes>");
  await until(async () => /not an SVG drawing/.test((await a.page.locator("#notice").textContent()) ?? ""), true);
});
