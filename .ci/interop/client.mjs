// The official TypeScript client lists, reads, approves an edit, declines one and cancels a call.
// Usage: client.mjs REVISION WORKSPACE (URL | COMMAND...)
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [revision, workspace, server, ...args] = process.argv.slice(2);
const file = `${workspace}/a.txt`;
const onDisk = () => readFileSync(file, "utf8");
writeFileSync(file, "one\n");

const client = new Client(
  { name: "typescript", version: "1" },
  {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: revision === "2026-07-28" ? { pin: revision } : "legacy" },
  },
);
const forms = [];
const answers = [{ action: "accept", content: { approve: true } }, { action: "decline" }];
client.setRequestHandler("elicitation/create", async ({ params }) => {
  forms.push({ message: params.message, disk: onDisk() });
  return answers.shift();
});
const isWeb = /^https?:/.test(server);
const headers = { Authorization: `Bearer ${process.env.TOKEN}` };
await client.connect(
  isWeb
    ? new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers } })
    : new StdioClientTransport({ command: server, args, env: process.env }),
);
assert.equal(client.getNegotiatedProtocolVersion(), revision);

// A first call may have to compile its component.
const call = (name, given, options = { timeout: 300_000 }) =>
  client.callTool({ name, arguments: given }, options);
const text = async (...request) => (await call(...request)).content[0].text;
const edit = (oldText, newText) => call("edit_file", { path: "a.txt", edits: [{ oldText, newText }] });

const { tools } = await client.listTools();
assert.equal(tools.find((tool) => tool.name === "read_file").annotations.readOnlyHint, true);
assert.equal(await text("read_file", { path: "a.txt" }), "one\n");

assert.equal((await edit("one", "two")).isError, false);
assert.match(forms[0].message, /^\+two$/m);
assert.deepEqual([forms[0].disk, onDisk()], ["one\n", "two\n"]);

assert.equal((await edit("two", "three"))._meta["toolcell/refusal"], "unapproved");
assert.deepEqual([forms.length, onDisk()], [2, "two\n"]);

// Commands take turns, so the second sees the first one's write unless that was stopped.
assert.equal(await text("run_command", { cmd: "echo ready" }), "ready\n");
const signal = AbortSignal.timeout(500);
await assert.rejects(call("run_command", { cmd: "sleep 15; echo late > a.txt" }, { signal }));
assert.equal(await text("run_command", { cmd: "cat a.txt" }), "two\n");

await client.close();
console.log(`ok: TypeScript, ${revision}, ${isWeb ? server.split(":")[0] : "stdio"}`);
