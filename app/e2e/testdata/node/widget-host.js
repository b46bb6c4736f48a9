// An MCP Apps host, made of the official bridge and client. It runs in the
// browser, once bundled, and a test drives it through window.host.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AppBridge, getToolUiResourceUri, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const hostInfo = { name: "test-host", version: "1" };
const client = new Client(hostInfo);
const connected = client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href)));
const timers = new Map();
let frame, bridge, lastTimer = 0;

const host = (window.host = {
  links: [],
  messages: [],
  willing: true,

  // show calls a tool and renders its widget, as a conversation would.
  async show(name, args) {
    await connected;
    const { tools } = await client.listTools();
    const { contents } = await client.readResource({ uri: getToolUiResourceUri(tools.find((tool) => tool.name === name)) });

    await bridge?.close();
    timers.clear();
    // The frame shares this origin only so that the test can look inside.
    frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts allow-same-origin" });
    document.body.replaceChildren(frame);
    bridge = new AppBridge(client, hostInfo, { openLinks: {}, serverTools: {}, message: { text: {} } }, { hostContext: { theme: "light" } });
    const record = (list, entry) => (list.push(entry), { isError: !host.willing });
    bridge.onopenlink = async ({ url }) => record(host.links, url);
    bridge.onmessage = async ({ content }) => record(host.messages, content[0].text);
    bridge.addEventListener("sizechange", ({ height }) => (frame.style.height = `${height}px`));
    const initialized = new Promise((resolve) => bridge.addEventListener("initialized", resolve));
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = contents[0].text;
    await initialized;

    // From here on, the widget's time passes only when the test says so.
    frame.contentWindow.setTimeout = (run, ms) => (timers.set(++lastTimer, { run, ms }), lastTimer);
    frame.contentWindow.clearTimeout = (id) => timers.delete(id);
    await bridge.sendToolInput({ arguments: args });
    const result = await client.callTool({ name, arguments: args });
    await bridge.sendToolResult(result);
    return result.structuredContent;
  },

  // fire runs the timers that were set for between least and most milliseconds, and counts them.
  async fire(least, most) {
    const due = [...timers].filter(([, { ms }]) => least <= ms && ms <= most);
    for (const [id, { run }] of due) {
      timers.delete(id);
      await run();
    }
    return due.length;
  },

  page: () => frame.contentDocument,
  button: (label) => [...host.page().querySelectorAll("button")].find((button) => button.textContent === label),
  fits: () => frame.clientHeight === Math.ceil(host.page().documentElement.getBoundingClientRect().height) && host.page().documentElement.scrollWidth <= frame.clientWidth,
  background: () => getComputedStyle(host.page().body).backgroundColor,
  setTheme: (theme) => bridge.setHostContext({ theme }),
  tearDown: () => bridge.teardownResource({}),
});
