// The tabs whose output the server draws whole. Each returns its panel's refresher.
import { ask, refresher, upload } from "./requests.js";

const formOf = (panel) => panel.querySelector("form");
const valuesOf = (panel) => Object.fromEntries(new FormData(formOf(panel)));

function saveLink(page, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  return Object.assign(link, { className: "save", download: name, textContent: "Save this report" });
}

function drawnByServer(panel, event, request) {
  const output = panel.querySelector(".output");
  const refresh = refresher(panel, async () => {
    const { html, page } = await request(valuesOf(panel));
    URL.revokeObjectURL(output.querySelector(".save")?.href);
    output.innerHTML = html;
    if (page) output.prepend(saveLink(page, panel.id.replace("-panel", ".html")));
  });
  formOf(panel).addEventListener(event, refresh);
  return refresh;
}

export const decode = (panel) => drawnByServer(panel, "input", (values) => ask("decode", values));

export const audit = (panel) =>
  drawnByServer(panel, "input", ({ tokenizer }) => ask("audit", { tokenizers: [tokenizer] }));

export function vocabulary(panel) {
  const { page } = formOf(panel).elements;
  formOf(panel).addEventListener("input", ({ target }) => {
    if (target !== page) page.value = 1;
  });
  return drawnByServer(panel, "input", (values) =>
    ask("vocabulary", { ...values, page: Math.max(Math.trunc(page.value), 1) }),
  );
}

export function coverage(panel) {
  const refresh = drawnByServer(panel, "submit", (values) => ask("coverage", values));
  const { kind, name } = formOf(panel).elements;
  kind.onchange = () => {
    name.setAttribute("list", `${kind.value}-names`);
    name.value = { block: "Hiragana", script: "Arabic", range: "U+1F600-U+1F64F" }[kind.value];
    refresh();
  };
  return refresh;
}

export function evaluate(panel) {
  const refresh = drawnByServer(panel, "submit", async ({ file, ...options }) => {
    if (!file.name) return { html: "" };
    if (formOf(panel).elements.file.files.length > 1) {
      throw new Error("Drop one file at a time. For several, use tokwright eval --corpus.");
    }
    const given = Object.entries(options).filter(([, value]) => value);
    return upload("evaluate", file, [["name", file.name], ...given]);
  });
  const input = formOf(panel).elements.file;
  input.onchange = refresh;

  // A file dropped anywhere comes here; the browser would leave the page to show it.
  const onDrag = (type, react) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      react?.(event.dataTransfer.files);
    });
  onDrag("dragover");
  onDrag("dragleave");
  onDrag("drop", (files) => {
    document.getElementById("evaluate-tab").click();
    input.files = files;
    refresh();
  });
  return refresh;
}
