// Usage: compare.mjs TOOLCELL SERVER.js
// Each server in turn gets the same workspace at the same path, and every call in cases.mjs.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

import { differences, files, same } from "./cases.mjs";

const [toolcell, peer] = process.argv.slice(2).map((file) => path.resolve(file));
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolcell-")));
const root = path.join(home, "ws");
process.on("exit", () => fs.rmSync(home, { recursive: true }));

function fill() {
  fs.rmSync(root, { recursive: true, force: true });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(content === null ? file : path.dirname(file), { recursive: true });
    if (content !== null) fs.writeFileSync(file, content, { mode: name.endsWith(".sh") ? 0o755 : 0o644 });
    fs.utimesSync(file, 1e9, 1.5e9);
  }
}

function disk() {
  return fs.readdirSync(root, { recursive: true }).sort().map((name) => {
    const status = fs.statSync(path.join(root, name));
    return [name, status.mode, status.isFile() && fs.readFileSync(path.join(root, name), "latin1")];
  });
}

function connect(program, args) {
  const env = { PATH: process.env.PATH, HOME: home, TZ: "UTC", LANG: "en_US.UTF-8" };
  const child = spawn(program, args, { env, cwd: home, stdio: ["pipe", "pipe", "ignore"] });
  const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (frame) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...frame }) + "\n");
  let id = 0;
  async function request(method, params) {
    send({ id: ++id, method, params });
    const line = await lines.next();
    assert(!line.done, `${program} ended during ${method}`);
    const { result, error } = JSON.parse(line.value);
    assert(result, `${JSON.stringify(params)}: ${JSON.stringify(error)}`);
    return result;
  }
  return { send, request, end: () => child.stdin.end() };
}

/** What a caller can rely on: the blocks, or just that the call failed. */
function outcome({ isError, content }) {
  if (isError) return "error";
  if (content.length !== 1 || content[0].type !== "text") return content;
  // The two workspaces are made at different times.
  return content[0].text.replace(/^(created: .{16})\d\d:\d\d:\d\d/m, "$1").replaceAll(root, "ROOT");
}

async function run(program, ...args) {
  fill();
  const server = connect(program, [...args, root]);
  const clientInfo = { name: "compare", version: "1" };
  await server.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  server.send({ method: "notifications/initialized" });
  async function callAll(calls) {
    const outcomes = [];
    for (const [name, given] of calls) {
      const args = JSON.parse(JSON.stringify(given).replaceAll("ROOT", root));
      outcomes.push(outcome(await server.request("tools/call", { name, arguments: args })));
    }
    return outcomes;
  }
  const { tools } = await server.request("tools/list", {});
  const seen = { tools, same: await callAll(same), disk: disk(), differences: await callAll(differences) };
  server.end();
  return seen;
}

const theirs = await run(process.execPath, peer);
const ours = await run(toolcell, "serve", "--allow", "*");

function expect(what, actual, expected) {
  try {
    assert.deepEqual(actual, expected);
  } catch (error) {
    console.error(`${what}\n${error.message}\n`);
    process.exitCode = 1;
  }
}

expect("shared tools", theirs.tools.length, 14);
for (const { name, inputSchema } of theirs.tools) {
  const our = ours.tools.find((tool) => tool.name === name).inputSchema;
  const lacking = Object.keys(inputSchema.properties).filter((key) => !(key in our.properties));
  expect(`${name}: arguments that toolcell lacks`, lacking, []);
  expect(`${name}: required arguments`, our.required ?? [], inputSchema.required ?? []);
  const tried = same.some(([tool], index) => tool === name && theirs.same[index] !== "error");
  expect(`${name}: has a case that succeeds`, tried, true);
}
same.forEach((call, index) => expect(JSON.stringify(call), ours.same[index], theirs.same[index]));
expect("the workspace afterwards", ours.disk, theirs.disk);
differences.forEach(([name, args, expected], index) => {
  const actual = { theirs: theirs.differences[index], ours: ours.differences[index] };
  expect(`${name} ${JSON.stringify(args)}`, actual, expected);
});
console.log(`${same.length} calls compared, and ${differences.length} deliberate differences`);
