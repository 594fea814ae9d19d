// Calls one tool through the official TypeScript client, and prints the reply's text.
// Usage: call.mjs TOOL JSON COMMAND...
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [name, json, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "components", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { tools } = await client.listTools();
assert(tools.some((tool) => tool.name === name), `${name} is not listed`);
const { content } = await client.callTool({ name, arguments: JSON.parse(json) });
console.log(content.map((block) => block.text).join("\n"));
await client.close();
