// An official TypeScript SDK, set up as an application would set it up, under a test's control.
// It signs in by OAuth, then makes each request that is posted to it.
//
//   node sdk-client.js 1|2 URL [--client-id ID] [--negotiate auto]
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";

const { positionals: [major, endpoint], values: flags } = parseArgs({
  allowPositionals: true,
  options: { "client-id": { type: "string" }, negotiate: { type: "string" } },
});
const modules = major === "1"
  ? ["index", "streamableHttp", "auth"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`)
  : ["@modelcontextprotocol/client"];
const { Client, StreamableHTTPClientTransport, UnauthorizedError } =
  Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const home = `http://127.0.0.1:${server.address().port}`;

const saved = { state: randomUUID(), client: flags["client-id"] && { client_id: flags["client-id"] } };
const authProvider = {
  redirectUrl: `${home}/callback`,
  clientMetadata: { client_name: `TypeScript SDK ${major}`, redirect_uris: [`${home}/callback`] },
  state: () => saved.state,
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
  redirectToAuthorization: (url) => void (saved.authorizationUrl = url),
};

let client, transport;

async function connect() {
  client = new Client({ name: "e2e", version: "1" }, flags.negotiate && { versionNegotiation: { mode: flags.negotiate } });
  transport = new StreamableHTTPClientTransport(new URL(endpoint), { authProvider });
  await client.connect(transport);
}

async function finishSignIn(answer) {
  if (answer.get("state") !== saved.state) throw new Error("the state did not come back");
  await transport.finishAuth(major === "1" ? answer.get("code") : answer);
  await connect();
  await client.listTools(); // from here on, the SDK checks results against the output schemas
  return `Connected by protocol ${transport.protocolVersion}`;
}

// Shorter than the wallet's longest wait, so that a wait which nothing wakes is an error.
const patience = { timeout: 45_000 };

async function perform({ method, params }) {
  if (method === "tools/list") return JSON.stringify({ result: await client.listTools() });
  console.log(`calling ${params.name}`);
  params.arguments ??= {};
  const result = await (major === "1" ? client.callTool(params, undefined, patience) : client.callTool(params, patience));
  return JSON.stringify({ result });
}

server.on("request", async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, home);
  try {
    if (pathname === "/callback") response.end(await finishSignIn(searchParams));
    else if (pathname === "/mcp") response.end(await perform(await json(request)));
    else response.writeHead(404).end();
  } catch (error) {
    response.writeHead(500).end(error.stack);
  }
});

try {
  await connect();
  throw new Error("connected without being challenged");
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
console.log(`requests ${home}/mcp`);
console.log(`authorize ${saved.authorizationUrl}`);
