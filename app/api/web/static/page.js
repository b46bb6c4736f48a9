// Conveniences. Every page works without them.

function localTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = time.textContent;
    time.textContent = date.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  }
}

function copyButtons() {
  for (const block of document.querySelectorAll("[data-copy]")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "plain small copy", textContent: "Copy" });
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(block.textContent);
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(block);
        button.textContent = "Selected: now copy it";
      }
    });
    block.after(button);
  }
}

function postLinkResult() {
  const { linkResult, origin } = document.querySelector("[data-link-result]")?.dataset ?? {};
  if (origin) window.opener?.postMessage(JSON.parse(linkResult), origin);
}

// Keeps each [data-live] region current. A region that holds a form gives its
// state as the attribute's value, so that typing is not lost to a mere redraw.
function keepLive() {
  const version = (region) => region.dataset.live || region.innerHTML;
  const shown = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region, version(region)]));
  // A refused form is shown under its own address, which cannot be fetched again.
  const address = document.querySelector("[data-live-from]")?.dataset.liveFrom ?? location.href;

  async function refresh() {
    const response = await fetch(address, { headers: { "Purser-Refresh": "1" }, redirect: "manual" });
    if (response.type === "opaqueredirect") return location.replace(address); // signed out
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.querySelector("[data-link-result]")) return location.reload();
    document.title = page.title;
    for (const [region, before] of shown) {
      const fresh = page.getElementById(region.id);
      if (!fresh || version(fresh) === before) continue;
      shown.set(region, version(fresh));
      region.replaceChildren(...fresh.childNodes);
      localTimes(region);
    }
  }
  async function loop() {
    if (!document.hidden) await refresh().catch(() => {}); // the server may be restarting
    setTimeout(loop, 2000);
  }
  // A page with a Link's result is about to leave for the agent.
  if (shown.size > 0 && !document.querySelector("[data-link-result]")) setTimeout(loop, 1000);
}

document.documentElement.classList.add("js");
keepLive();
localTimes(document);
copyButtons();
postLinkResult();
