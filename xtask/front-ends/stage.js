// The demo's world, with a browser and a terminal to look at it through. SEGUE names the binary.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export function browser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
}

export class Stage {
  constructor() {
    this.home = mkdtempSync(join(tmpdir(), "segue-"));
    this.env = {
      HOME: this.home,
      SEGUE_HOME: join(this.home, ".segue"),
      SEGUE_NOW: "2026-03-09T16:00:00Z",
      PATH: [join(this.home, "bin"), dirname(process.env.SEGUE), "/usr/bin", "/bin"].join(delimiter),
      LANG: "C.UTF-8",
      TZ: "UTC",
    };
    execFileSync(process.env.SEGUE, ["demo", "--keep", this.home], { env: this.env, stdio: "ignore" });
    this.options = { env: this.env, cwd: join(this.home, "shop"), encoding: "utf8" };
  }

  segue(...words) {
    return JSON.parse(execFileSync(process.env.SEGUE, [...words, "--json"], this.options));
  }

  write(path, text) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), text, { mode: 0o755 });
  }

  /** Archives a session of these events in the project. */
  add(id, events) {
    const header = { type: "session", format: "segue.generic/1", id, cwd: this.options.cwd };
    this.write(`${id}.jsonl`, [header, ...events].map((record) => `${JSON.stringify(record)}\n`).join(""));
    this.segue("scan", `../${id}.jsonl`);
  }

  /** Returns the dashboard's addresses. */
  async serve() {
    this.server = spawn(process.env.SEGUE, ["serve", "--port", "0", "--json"], this.options);
    return JSON.parse(await once(this.server.stdout, "data"));
  }

  tmux(...words) {
    return execFileSync("tmux", ["-u", "-S", join(this.home, "tmux"), "-f", "/dev/null", ...words], this.options);
  }

  /** Starts a shell in a terminal. */
  terminal(columns, rows) {
    this.tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "PS1='ready> ' exec sh");
    this.hasTerminal = true;
  }

  /** Presses the keys, and returns the screen once it matches. */
  async press(keys, pattern) {
    if (keys.length > 0) this.tmux("send-keys", ...keys);
    for (let tries = 0; ; tries++) {
      const screen = this.tmux("capture-pane", "-p");
      if (pattern.test(screen)) return screen;
      if (tries === 600) throw new Error(`${pattern} did not appear in:\n${screen}`);
      await sleep(50);
    }
  }

  end() {
    this.server?.kill();
    if (this.hasTerminal) this.tmux("kill-server");
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }
}
