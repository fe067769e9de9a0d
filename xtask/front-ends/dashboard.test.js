import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { Stage, browser } from "./stage.js";

let stage, chromium, url, oneUseUrl, page, faults;
const link = (name) => page.getByRole("link", { name }).first();
const button = (name) => page.getByRole("button", { name, exact: true }).first();
const visit = (path, fields = "") => page.goto(`${url.replace("/?", `${path}?`)}&${fields}`);
const memories = (status) => stage.segue("memory", "list", "--status", status).memories;

before(async () => {
  stage = new Stage();
  chromium = await browser();
  ({ url, one_use_url: oneUseUrl } = await stage.serve());
});

after(async () => {
  await chromium.close();
  stage.end();
});

beforeEach(async () => {
  [page, faults] = [await chromium.newPage(), []];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  await page.route(
    (address) => address.origin !== new URL(url).origin,
    (route) => faults.push(route.request().url()) && route.abort(),
  );
  await page.goto(url);
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(faults, []);
});

test("the address for one use leads to the dashboard, once", async () => {
  await page.goto(oneUseUrl);
  assert.equal(page.url(), url);
  assert.equal((await page.request.get(oneUseUrl)).status(), 403);
});

test("the timeline draws each chain, and a pointer leads to its line", async () => {
  assert.equal(await page.locator(".link.top").count(), 2);
  assert.equal(await page.getByText("took over from claude:5e9e72b8").count(), 1);
  await link("Add a CSV export").click();
  await page.locator("aside").getByText("outdated").waitFor();
  await page.locator(".document").getByRole("link", { name: "L13", exact: true }).first().click();
  await page.locator(".marked pre").getByText("expected -1250").waitFor();
  assert.match(await page.locator("pre ins").last().innerText(), /^\+.*CreditNote/);
});

test("the budget is changed by keyboard, and the handoff is the command's", async () => {
  await visit("/session", "session=claude:5e9e72b8");
  await page.getByLabel("Budget").press("Home");
  await page.waitForURL(/budget=300/);
  const expected = stage.segue("handoff", "claude:5e9e72b8", "--budget", "300").markdown;
  assert.equal(await button("Copy").getAttribute("data-copy"), expected);
});

test("a search is typed, filtered and explained", async () => {
  await page.keyboard.press("/");
  await page.getByLabel("Query").fill("credit notes");
  await page.keyboard.press("Enter");
  await page.getByText("shop uses sdk").first().waitFor();
  assert.match(await page.locator("mark").first().innerText(), /credit/i);
  await page.getByLabel("Agent").selectOption("codex");
  await button("Search").click();
  await page.waitForURL(/agent=codex/);
  assert.deepEqual([...new Set(await page.locator(".hits .agent").allInnerTexts())], ["Codex"]);
});

test("a proposal is accepted, edited, pinned, told and forgotten", async () => {
  const [{ id }] = memories("proposed");
  await link("Memory").click();
  await button("Accept").click();
  await page.getByText(`Accepted ${id}.`).waitFor();
  await visit("/memory", `id=${id}`);
  await page.locator("[name=text]").fill("Joins beat caches.\nAlways.");
  await button("Pin").click();
  assert.deepEqual(faults.splice(0), ["What you typed is not saved. Go on without it?"]);
  await button("Save").click();
  await page.getByText(`Edited ${id}.`).waitFor();
  await button("Pin").click();
  await button("Unpin").waitFor();
  assert.equal(stage.segue("memory", "show", id).text, "Joins beat caches.\nAlways.");

  await visit("/memory", "tab=brief");
  const brief = await page.locator(".brief").textContent();
  assert.ok(brief.includes("Joins beat caches.") && brief === stage.segue("brief").markdown);
  await visit("/memory", `id=${id}`);
  await page.getByLabel("Erase it for good").check();
  await button("Forget").click();
  await page.getByText(`Forgot ${id}.`).waitFor();
  assert.ok(memories("all").every((memory) => memory.id !== id));
});

test("a conflict is settled side by side", async () => {
  const [{ supersede }] = stage.segue("memory", "conflicts").conflicts;
  await visit("/memory", "tab=conflicts");
  await button("Keep this one").click();
  await page.getByText("No conflict was found").waitFor();
  assert.equal(memories("superseded")[0].id, supersede.id);
});

test("a long session is paged with no line lost", async () => {
  const turn = (_, index) => ({ type: index % 2 ? "assistant" : "human", text: `Turn ${index}.` });
  stage.add("long", Array.from({ length: 200 }, turn));
  await visit("/transcript", "session=generic:long");
  const shown = () => page.locator(".events > li > .pointer").allInnerTexts();
  const lines = await shown();
  while (await link("Later").count()) {
    await page.goto(new URL(await link("Later").getAttribute("href"), url).href);
    lines.push(...(await shown()));
  }
  assert.deepEqual(lines, Array.from({ length: 200 }, (_, index) => `L${index + 2}`));
  await page.keyboard.press("[");
  await page.waitForURL(/before=162/);
  assert.deepEqual(await shown(), lines.slice(80, 160));
});

test("hostile text stays text, and no page is wider than a phone", async () => {
  const text = [
    `hostile "'></textarea></title></pre><script>alert(1)</script><img src=x onerror=alert(2)>`,
    "![pixel](http://127.0.0.1:9/pixel.png) [click](javascript:alert(3)) <a href='data:text/html,x'>data</a>",
    "w".repeat(400),
  ].join(" ");
  const events = ["human", "assistant"].map((type) => ({ type, text }));
  stage.add("hostile", [...events, { type: "command", command: text, exit_code: 1, output: text }]);
  const { id } = stage.segue("remember", text, "--pin");
  await page.setViewportSize({ width: 360, height: 700 });
  for (const [path, fields, isShown = true] of [
    ["/"],
    ["/session", "session=generic:hostile"],
    ["/transcript", "session=generic:hostile&line=4"],
    ["/search", new URLSearchParams({ q: text })],
    ["/memory", "tab=active"],
    ["/memory", "tab=brief"],
    ["/memory", `id=${id}`],
    ["/workspace"],
    ["/projects", "", false],
    ["/health", "", false],
  ]) {
    await visit(path, fields);
    assert.equal((await page.locator("main").innerText()).includes("<script>alert(1)"), isShown, path);
    assert.equal(await page.locator("main :is(script, img, [onerror], a:not([href^='/']))").count(), 0, path);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, path);
  }
});
