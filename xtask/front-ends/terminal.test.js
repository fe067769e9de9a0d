import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { Stage } from "./stage.js";

let stage;

/** Runs a command, after which the terminal's modes must be as they were. */
const checked = (line) => [`clear; s=$(stty -g); ${line}; [ $s = $(stty -g) ] && echo modes' 'kept`, "Enter"];

async function isRestored(keys) {
  const screen = await stage.press(keys, /modes kept/);
  assert.equal(stage.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n");
  return screen;
}

beforeEach(async () => {
  stage = new Stage();
  for (const agent of ["claude", "codex"]) {
    stage.write(`bin/${agent}`, `#!/bin/sh\necho "${agent} got $*" | cut -c -70\ngrep -rh '# Handoff' "$HOME" --include handoff.md\n`);
  }
  stage.terminal(80, 24);
  await stage.press([], /ready>/);
});

afterEach(() => stage.end());

test("a hit is opened, and two keys hand its session to another agent", async () => {
  await stage.press(checked("segue"), /5 sessions[^]*Handoff: codex/);
  await stage.press(["/", "received"], /1 hit: received/);
  await stage.press(["Enter", "Enter"], /L13 of 15[^]*expected -1250, received 1250/);
  await stage.press(["Escape"], /Handoff: claude:5e9e72b8/);
  assert.match(await isRestored(["h", "1"]), /codex got [^]*# Handoff: claude:5e9e72b8/);
});

test("a session is resumed by its own agent", async () => {
  await stage.press(checked("segue"), /5 sessions/);
  assert.match(await isRestored(["j", "r"]), /claude got --resume 5e9e72b8/);
});

test("the terminal is restored after q, Ctrl-C and a signal", async () => {
  for (const [key, signal] of [["q"], ["C-c"], [null, "TERM"], [null, "QUIT"]]) {
    await stage.press(checked("sh -c 'echo $$ >../pid; exec segue'"), /5 sessions/);
    if (!key) stage.tmux("run-shell", `kill -${signal} $(cat ${stage.home}/pid)`);
    await isRestored(key ? [key] : []);
  }
});

test("tables fit the terminal, and only long output is paged", async () => {
  const listed = await stage.press(["clear; export PAGER='cat | sed s/^/paged:/'; segue list", "Enter"], /claude:3b7e41d0.*\n/);
  assert.match(listed, /^SESSION.*\n((claude|codex|pi):.*\n){5}/);
  await stage.press(["segue show claude:5e9e72b8", "Enter"], /paged:L15/);
  await stage.press(["clear; segue show claude:5e9e72b8 --no-pager", "Enter"], /\nL15/);
  await stage.press(["clear; PAGER=false segue show claude:5e9e72b8 1..14; echo all' 'shown", "Enter"], /\nL14[^]*all shown/);
});

test("the demo goes on at Enter, opens its world, and leaves nothing behind", async () => {
  await stage.press(checked("mkdir ../t; TMPDIR=$HOME/t segue demo; rmdir ../t && echo all' 'gone"), /1\/4[^]*Enter goes on/);
  await stage.press(["Enter"], /2\/4[^]*Stopped by a usage limit[^]*Enter goes on/);
  await stage.press(["Enter", "Enter", "Enter", "Enter"], /Look around/);
  await stage.press(["t", "Enter"], /5 sessions/);
  assert.match(await isRestored(["q"]), /all gone/);
});
