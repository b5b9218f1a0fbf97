// The tab that tokenizes as you type.
import { EXAMPLES } from "./examples.js";
import { ask, chosenTokenizers, refresher } from "./requests.js";

const ROW_CHARACTERS = 40;
const FIRST_CHARACTERS = 25 * ROW_CHARACTERS;

const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const grouped = (number) => number.toLocaleString("en");

// Replaces only the lines that differ, so that typing lays out one line and keeps the scroll.
function patchLines(pane, before, after) {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (tail < shortest - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  for (const line of [...pane.children].slice(head, before.length - tail)) line.remove();
  const changed = after.slice(head, after.length - tail).join("");
  if (head) pane.children[head - 1].insertAdjacentHTML("afterend", changed);
  else pane.insertAdjacentHTML("afterbegin", changed);
  return after.length - head - tail;
}

// Drawing a new text takes several frames' time, so the lines below the fold wait for the next.
function topFirst(pane) {
  let drawn = 0;
  const later = [...pane.children].filter((line) => {
    line.hidden = drawn > FIRST_CHARACTERS;
    drawn += Math.max(line.textContent.length, ROW_CHARACTERS);
    return line.hidden;
  });
  requestAnimationFrame(() => setTimeout(() => later.forEach((line) => (line.hidden = false))));
}

function makeColumn(tokenizer, question) {
  const card = copyOf("column");
  const [header, stages, pane, copy] = card.children;
  let [lines, scrolled] = [[], false];
  pane.onscroll = () => (scrolled = pane.scrollTop > 0);
  copy.onclick = async () => {
    const copied = ask("encode", { ...question(), tokenizers: [tokenizer] }).then(({ ids }) =>
      navigator.clipboard.writeText(ids),
    );
    copy.textContent = await copied.then(() => "Copied", () => "Not copied");
    setTimeout(() => (copy.textContent = "Copy ids"), 1500);
  };
  function show(column, turned) {
    header.innerHTML = column.header;
    stages.innerHTML = column.stages;
    pane.ariaLabel = `Tokens of ${header.firstElementChild.textContent}. Use the arrow keys.`;
    const changed = patchLines(pane, lines, column.pane.lines);
    if (changed > column.pane.lines.length / 2 && (turned || !scrolled)) topFirst(pane);
    lines = column.pane.lines;
    tokwrightTokens.setData(pane, column.pane);
    if (turned) pane.scrollTop = 0;
  }
  return { card, show };
}

function makePager(element, turnTo) {
  const [previous, input, next, status] = element.querySelectorAll("button, input, span");
  previous.onclick = () => turnTo(input.valueAsNumber - 2);
  next.onclick = () => turnTo(input.valueAsNumber);
  input.onchange = () => turnTo(Math.max(Math.trunc(input.value) - 1, 0));
  return ({ page, pages, start, stop, characters }) => {
    element.hidden = pages === 1;
    [input.value, input.max] = [page + 1, pages];
    [previous.disabled, next.disabled] = [page === 0, page === pages - 1];
    status.textContent =
      `Page ${grouped(page + 1)} of ${grouped(pages)}: characters ${grouped(start)}–` +
      `${grouped(stop)} of ${grouped(characters)}. The counts are for the whole text.`;
  };
}

// A text box turns every line end into LF, which has other tokens than CR LF.
function followPastedLineEnds({ text, crlf }) {
  text.addEventListener("paste", ({ clipboardData }) => {
    const kinds = new Set(clipboardData.getData("text/plain").match(/\r\n|\r|\n/g));
    if (!kinds.size) return;
    const kept = text.value.slice(0, text.selectionStart) + text.value.slice(text.selectionEnd);
    if (kept.includes("\n")) kinds.add(crlf.checked ? "\r\n" : "\n");
    else crlf.checked = kinds.has("\r\n");
    document.getElementById("line-ends").hidden = kinds.size === 1 && !kinds.has("\r");
  });
}

function offerExamples({ text, example }) {
  for (const name of Object.keys(EXAMPLES)) example.add(new Option(name));
  text.value = Object.values(EXAMPLES)[0];
  example.addEventListener("input", () => {
    // Typed in rather than assigned, so that undo brings back the user's own text.
    text.focus();
    text.select();
    document.execCommand("insertText", false, EXAMPLES[example.value]);
    example.value = "";
  });
}

export function tokenize(panel) {
  const form = panel.querySelector("form");
  const fields = form.elements;
  const view = panel.querySelector(".output").appendChild(copyOf("tokenize-output"));
  const [pagerElement, row, readout] = view.children;
  const hint = readout.textContent;
  const columns = [];
  let [wantedPage, shownPage] = [0, 0];

  const withLineEnds = (text) => (fields.crlf.checked ? text.replaceAll("\n", "\r\n") : text);
  const question = () => ({
    text: withLineEnds(fields.text.value),
    add_special_tokens: fields.add_special_tokens.checked,
    parse_special: fields.parse_special.checked,
  });

  const refresh = refresher(panel, async () => {
    const tokenizers = chosenTokenizers();
    const answer = await ask("tokenize", {
      ...question(),
      style: fields.style.value,
      stages: fields.stages.checked,
      page: wantedPage,
      caret: withLineEnds(fields.text.value.slice(0, fields.text.selectionStart)).length,
    });
    tokwrightTokens.clear();
    readout.textContent = hint;
    const cards = tokenizers.map((tokenizer, place) => {
      columns[tokenizer] ??= makeColumn(tokenizer, question);
      columns[tokenizer].show(answer.columns[place], answer.page !== shownPage);
      return columns[tokenizer].card;
    });
    if (cards.length !== row.children.length || cards.some((card) => !card.isConnected)) {
      row.replaceChildren(...cards);
    }
    shownPage = answer.page;
    showPager(answer);
  });

  const showPager = makePager(pagerElement, (page) => {
    wantedPage = page;
    refresh();
  });
  form.addEventListener("input", ({ target }) => {
    // With no page wanted, the server shows the one that holds the caret.
    if (target === fields.text) wantedPage = null;
    refresh();
  });
  followPastedLineEnds(fields);
  offerExamples(fields);
  return refresh;
}
