// The widget's side of MCP Apps: JSON-RPC with the host, over postMessage.

const protocolVersion = "2026-01-26";
const answerPatienceMs = 60_000;

const unanswered = new Map();
let lastID = 0;

// A sandboxed frame cannot know its host's origin, so the host is known by its window.
function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

// request rejects if the host answers with an error, or not at all.
function request(method, params) {
  const id = ++lastID;
  return new Promise((resolve, reject) => {
    unanswered.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
    setTimeout(() => reject(new Error("The host did not answer.")), answerPatienceMs);
    post({ id, method, params });
  }).finally(() => unanswered.delete(id));
}

// hostAgrees asks the host to do something, and reports whether it did.
function hostAgrees(method, params) {
  return request(method, params).then((result) => !result.isError, () => false);
}

// A change of context carries only what changed.
function adoptContext({ theme } = {}) {
  if (theme) document.documentElement.style.colorScheme = theme;
}

function reportHeight() {
  const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
  post({ method: "ui/notifications/size-changed", params: { height } });
}

async function connect(name, { onResult, onCancelled, onTeardown }) {
  const handlers = new Map([
    ["ping", () => {}],
    ["ui/notifications/host-context-changed", adoptContext],
    ["ui/notifications/tool-result", onResult],
    ["ui/notifications/tool-cancelled", onCancelled],
    ["ui/resource-teardown", onTeardown],
  ]);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params } = data;
    if (!method) return unanswered.get(id)?.(data);
    const handler = handlers.get(method);
    handler?.(params);
    if (id === undefined) return;
    post(handler ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
  });

  const { hostContext } = await request("ui/initialize", {
    protocolVersion,
    appInfo: { name, version: "1" },
    appCapabilities: { availableDisplayModes: ["inline"] },
  });
  adoptContext(hostContext);
  post({ method: "ui/notifications/initialized" });
  new ResizeObserver(reportHeight).observe(document.documentElement);
}
