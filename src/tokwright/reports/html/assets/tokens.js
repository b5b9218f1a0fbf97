// Pointing at a token, or stepping to it with the keys, describes it and lights the same text in
// every pane of its .compare group. tokens.py draws the panes and defines their cells and rows.
globalThis.tokwrightTokens ??= (() => {
  const MOST_DESCRIBED = 4;
  const MOST_BYTES = 48;
  const states = new WeakMap();
  let lit = [];

  function setData(pane, { cells, rows, bytes }) {
    states.set(pane, { cells, rows, bytes, spans: null, current: -1 });
  }

  function stateOf(pane) {
    if (!states.has(pane)) setData(pane, JSON.parse(pane.dataset.tokens));
    const state = states.get(pane);
    state.spans ??= [...pane.querySelectorAll("span")];
    return state;
  }

  function clear() {
    for (const span of lit) span.classList.remove("lit", "picked");
    lit = [];
  }

  function light(pane, className, wanted) {
    const { cells, spans } = stateOf(pane);
    const found = spans.filter((_, index) => wanted(cells[index]));
    for (const span of found) span.classList.add(className);
    lit = lit.concat(found);
    return found[0];
  }

  // Scrolls the pane alone, never the page under the pointer.
  function reveal(pane, span) {
    if (!span) return;
    const [outer, inner] = [pane.getBoundingClientRect(), span.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      pane.scrollTop += inner.top - outer.top - pane.clientHeight / 2;
    }
  }

  function describe({ rows, bytes }, [number, id, piece, begin, end, byteBegin, byteEnd]) {
    const line = document.createElement("div");
    const own = bytes.substr(2 * (byteBegin - rows[0][5]), 2 * (byteEnd - byteBegin));
    const pairs = own.slice(0, 2 * MOST_BYTES).match(/../g) ?? ["none"];
    if (byteEnd - byteBegin > MOST_BYTES) pairs.push("…");
    const facts = {
      token: `#${number}`,
      id,
      piece,
      bytes: pairs.join(" "),
      characters: `${begin}–${end}`,
      "byte span": `${byteBegin}–${byteEnd}`,
    };
    for (const [name, value] of Object.entries(facts)) {
      const [fact, shown] = [document.createElement("p"), document.createElement("bdi")];
      shown.textContent = value;
      fact.append(`${name} `, shown);
      line.append(fact);
    }
    return line;
  }

  function pick(pane, first, stop) {
    clear();
    const state = stateOf(pane);
    state.current = first;
    const rows = state.rows.slice(first, stop);
    const [begin, end] = [rows[0][3], rows.at(-1)[4]];
    const group = pane.closest(".compare");
    for (const other of group.querySelectorAll(".tokens")) {
      if (other === pane || !other.checkVisibility()) continue;
      reveal(other, light(other, "lit", (cell) => cell[0] < end && cell[1] > begin && begin < end));
    }
    const more = rows.length - MOST_DESCRIBED;
    group
      .querySelector(".readout")
      .replaceChildren(
        ...rows.slice(0, MOST_DESCRIBED).map((row) => describe(state, row)),
        more > 0 ? `and ${more} more: the arrow keys step through them` : "",
      );
    return light(pane, "picked", (cell) => cell[2] < stop && cell[3] > first);
  }

  function step(pane, key) {
    const { cells, rows, spans, current } = stateOf(pane);
    const line = spans[cells.findIndex((cell) => cell[3] > current)]?.parentElement;
    const forward = line?.dir === "rtl" ? -1 : 1;
    const firstOf = (sibling) => {
      let near = line?.[sibling];
      while (near && !near.querySelector("span")) near = near[sibling];
      return near ? cells[spans.indexOf(near.querySelector("span"))][2] : current;
    };
    const target = {
      ArrowRight: () => current + forward,
      ArrowLeft: () => current - forward,
      ArrowDown: () => firstOf("nextElementSibling"),
      ArrowUp: () => firstOf("previousElementSibling"),
      Home: () => 0,
      End: () => rows.length,
    }[key];
    if (!target || !rows.length) return false;
    const next = Math.max(0, Math.min(target(), rows.length - 1));
    reveal(pane, pick(pane, next, next + 1));
    return true;
  }

  const PANE = ".tw .compare .tokens";
  document.addEventListener("pointerover", ({ target }) => {
    const span = target.closest?.(`${PANE} span`);
    if (!span) return;
    const pane = span.closest(PANE);
    const { cells, spans } = stateOf(pane);
    pick(pane, ...cells[spans.indexOf(span)].slice(2));
  });
  document.addEventListener("focusin", ({ target }) => {
    if (!target.matches?.(`${PANE}:focus-visible`)) return;
    const { rows, current } = stateOf(target);
    const first = Math.max(current, 0);
    if (rows.length) reveal(target, pick(target, first, first + 1));
  });
  // Capturing comes before a notebook's own use of the arrow keys.
  document.addEventListener(
    "keydown",
    (event) => {
      if (event.altKey || !event.target.matches?.(PANE) || !step(event.target, event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    },
    true,
  );
  return { setData, clear };
})();
