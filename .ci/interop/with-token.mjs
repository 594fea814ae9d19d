// A loopback proxy that adds $TOKEN and changes nothing else, for a suite that cannot send one.
// Usage: with-token.mjs URL
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

const { hostname, port } = new URL(process.argv[2]);

const proxy = createServer((incoming, outgoing) => {
  const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${process.env.TOKEN}`];
  const { method, url: path } = incoming;
  const forwarded = request({ hostname, port, method, path, headers, agent: false }, (reply) => {
    outgoing.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
    pipeline(reply, outgoing, () => {});
  });
  forwarded.on("error", () => outgoing.destroy());
  outgoing.on("close", () => forwarded.destroy());
  incoming.pipe(forwarded);
});
proxy.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${proxy.address().port}/mcp`));
