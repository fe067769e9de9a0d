// Takes the README's pictures, of the demo's world, into the folder that is named.

import { createRequire } from "node:module";
import { join } from "node:path";
import { Stage, browser } from "./stage.js";

const [stage, chromium] = [new Stage(), await browser()];
const library = (file) => ({ path: createRequire(import.meta.url).resolve(`@xterm/xterm/${file}`) });
const picture = (name) => ({ path: join(process.argv[2], `${name}.png`) });
try {
  const page = await chromium.newPage({ viewport: { width: 1100, height: 640 }, deviceScaleFactor: 1.5 });
  await page.goto((await stage.serve()).url);
  await page.screenshot(picture("dashboard"));

  const size = { cols: 120, rows: 30 };
  stage.terminal(size.cols, size.rows);
  await stage.press(["segue", "Enter"], /Handoff: codex/);
  await stage.press(["j"], /Handoff: claude/);
  const screen = stage.tmux("capture-pane", "-p", "-e").trimEnd().replaceAll("\n", "\r\n");
  await page.goto("about:blank");
  await page.setContent('<body style="background: #15161c"><div id="screen" style="width: max-content; padding: 14px">');
  await page.addStyleTag(library("css/xterm.css"));
  await page.addScriptTag(library("lib/xterm.js"));
  const theme = { background: "#15161c", foreground: "#dcdee8", red: "#f08a5d", green: "#5fd39a", magenta: "#cd8df0", cyan: "#6fc8e0" };
  const options = { ...size, theme, drawBoldTextInBrightColors: false, fontSize: 14, fontFamily: "DejaVu Sans Mono, monospace" };
  await page.evaluate(
    ([options, screen]) => {
      const terminal = new globalThis.Terminal(options);
      terminal.open(globalThis.document.getElementById("screen"));
      return new Promise((done) => terminal.write(screen, done));
    },
    [options, screen],
  );
  await page.getByText("Handoff: claude").first().waitFor();
  await page.locator("#screen").screenshot(picture("picker"));
} finally {
  await chromium.close();
  stage.end();
}
