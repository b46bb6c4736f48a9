// Passkeys. A form marked data-enrol makes one; a button marked data-passkey
// has one answer a challenge that the server binds to the form's exact contents.

async function ask(path, fields) {
  const response = await fetch(path, { method: "POST", body: fields });
  if (response.headers.get("Content-Type") === "application/json") return (await response.json()).publicKey;
  throw new Error(response.status === 400 ? await response.text() : "This page is out of date. Reload it and try again.");
}

function setField(form, name, value) {
  form.querySelector(`input[name="${name}"]`)?.remove();
  if (value) form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
}

async function enrol(form) {
  const options = await ask("/app/passkeys/options", new URLSearchParams({ csrf: form.elements.csrf.value }));
  const made = await navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) });
  setField(form, "credential", JSON.stringify(made));
}

async function confirm(form, button) {
  const { pathname, search } = new URL(form.getAttribute("action"), location);
  const fields = new URLSearchParams(new FormData(form, button));
  const options = await ask("/app/passkeys/challenge?" + new URLSearchParams({ target: pathname + search }), fields);
  const answer = await navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) });
  setField(form, "assertion", JSON.stringify(answer));
}

function explain(error) {
  if (error.name === "NotAllowedError") return "The passkey prompt was closed or timed out. Nothing was changed.";
  if (error.name === "InvalidStateError") return "This device already has a passkey for your wallet.";
  return error.message;
}

const ready = new WeakSet();

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const enrols = "enrol" in form.dataset;
  const confirms = button && "passkey" in button.dataset;
  if (ready.delete(form) || !(enrols || confirms)) return;
  event.preventDefault();
  form.querySelector("[role=alert]")?.remove();
  setField(form, "assertion", "");
  try {
    if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) throw new Error("This browser cannot use passkeys. Update it, or use another device.");
    // A passkey that was already made is kept, so that a failed confirmation can be tried again.
    if (enrols && !form.elements.credential) await enrol(form);
    if (confirms) await confirm(form, button);
    ready.add(form);
    form.requestSubmit(button);
  } catch (error) {
    form.append(Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: explain(error) }));
  }
});
