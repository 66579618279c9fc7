// A document's scripts, handlers and references never run or load. Each of
// them points at a server of this test's own, which notes what it is asked for.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { browser, open, serve, until } from "./host.js";

/** @param {string} at the server's URL */
const drawingFor = (at) => `<?xml-stylesheet href="${at}/pi.css"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 100 100" onload="fetch('${at}/onload')">
  <style>@import "${at}/import.css"; @font-face { font-family: f; src: url(${at}/font) } text { font-family: f }
    svg { background: \\75rl(${at}/escaped), image-set("${at}/image-set" 1x), ur<![CDATA[l(${at}/split)]]> } header, #tools { display: none }</style>
  <script>fetch("${at}/script")</script>
  <script href="${at}/script-href"/>
  <linearGradient id="local"><stop stop-color="red"/></linearGradient>
  <image href="${at}/image" width="5" height="5" onerror="fetch('${at}/onerror')"/>
  <image xlink:href="${at}/xlink" width="5" height="5"/>
  <image width="5" height="5"><set attributeName="href" to="${at}/set"/></image>
  <image id="embedded" width="5" height="5" href="data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="/>
  <use href="${at}/use#a"/>
  <filter id="f"><feImage href="${at}/feImage"/></filter>
  <rect width="9" height="9" filter="url(#f)"/>
  <rect width="9" height="9" fill="url(${at}/fill#a)" style="mask: url('${at}/mask')"/>
  <foreignObject width="9" height="9"><img xmlns="http://www.w3.org/1999/xhtml" src="${at}/img"/></foreignObject>
  <iframe xmlns="http://www.w3.org/1999/xhtml" src="${at}/iframe"/>
  <text y="20">&lt;img src="${at}/text"&gt;</text>
  <a href="${at}/link"><rect id="target" x="30" y="30" width="40" height="40" fill="url(#local)" onclick="fetch('${at}/onclick')"/></a>
</svg>`;

/** @param {import("node:test").TestContext} t */
async function listen(t) {
  /** @type {Set<string | undefined>} */
  const asked = new Set();
  const server = createServer((request, response) => {
    if (request.url === "/") return response.setHeader("Content-Type", "image/svg+xml").end(drawingFor(at));
    asked.add(request.url);
    return response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const at = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  return { at, asked };
}

test("opened by itself, the drawing does run and load", async (t) => {
  const { at, asked } = await listen(t);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(at);
  const expected = "pi.css onload import.css font escaped image-set split script script-href image onerror xlink set use feImage mask img iframe";
  await until(() => expected.split(" ").filter((name) => !asked.has(`/${name}`)), []);
});

test("the allow-list stops all of it, without the policy", async (t) => {
  const { at, asked } = await listen(t);
  const window = await open(t, (await serve(t, drawingFor(at))).pageURL, { bypassCSP: true });
  await window.status("Saved");
  await window.click("target");
  await window.press("Bring to front"); // so the document's CSS has not hidden the tools
  await sleep(500);
  assert.deepEqual([...asked], []);
  assert.doesNotMatch(await window.frame.locator("svg").evaluate((svg) => svg.outerHTML), /<script|<set|<foreignObject|<iframe|<img| on\w+=|href="http/);
  assert.equal(await window.fill("target"), 'url("#local")');
  assert.match((await window.frame.locator("#embedded").getAttribute("href")) ?? "", /^data:/);
});

test("the policy stops all of it, without the allow-list", async (t) => {
  const { at, asked } = await listen(t);
  const window = await open(t, (await serve(t, '<svg xmlns="http://www.w3.org/2000/svg"/>')).pageURL);
  await window.status("Saved");
  await window.frame.locator("svg").evaluate((svg, xml) => {
    svg.replaceWith(new DOMParser().parseFromString(xml, "image/svg+xml").documentElement);
  }, drawingFor(at));
  assert.equal(await window.frame.locator("script").count(), 2);
  await sleep(500);
  assert.deepEqual([...asked], []);
});
