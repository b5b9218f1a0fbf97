// Talking to the server, and keeping a panel's output in step with its form.

export function chosenTokenizers() {
  return [...document.querySelectorAll("#tokenizers :checked")].map((box) => Number(box.value));
}

async function send(path, options) {
  const response = await fetch(`/api/${path}`, { method: "POST", ...options }).catch(() => {
    throw new Error("The server does not answer. Is tokwright serve still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function ask(path, question) {
  const body = JSON.stringify({ tokenizers: chosenTokenizers(), ...question });
  return send(path, { body, headers: { "content-type": "application/json" } });
}

export function upload(path, file, options) {
  const query = new URLSearchParams(options);
  for (const index of chosenTokenizers()) query.append("tokenizers", index);
  return send(`${path}?${query}`, { body: file });
}

// Returns a function that brings the panel up to date. One request is out at a time, and changes
// made meanwhile are served by one more, so that slow work never builds a queue.
export function refresher(panel, update) {
  const [output, error] = [panel.querySelector(".output"), panel.querySelector(".error")];
  let outdated = false;
  return async () => {
    outdated = true;
    if (output.ariaBusy === "true") return;
    output.ariaBusy = "true";
    while (outdated) {
      outdated = false;
      const failure = await update().then(() => null, (reason) => reason);
      error.textContent = failure?.message;
      error.hidden = !failure;
      output.hidden = Boolean(failure);
    }
    output.ariaBusy = "false";
  };
}
