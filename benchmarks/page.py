"""How soon the playground shows a change, in Chromium, with three tokenizers.

Each time runs from the input event to the frame after the one that draws the answer, as far as it
is in view. The server and the browser share the machine, as they do in use. The echo is the time
until a typed letter shows in the text box, which does not wait for the server.
"""

import statistics
from itertools import count

import tokwright
from benchmarks.tables import note, print_table
from tests import chromium, real
from tokwright.web.server import serving

TOKENIZERS = ("gpt2", "mbert", "xlmr")
CORPORA = ("en", "ja", "code")
SIZES = {"5 KB": (5_000, 20), "1 MB": (1_000_000, 3)}
"""Bytes of text, and how many times each action is timed."""

_WATCH = """() => {
    const output = document.querySelector("#tokenize-panel .output");
    const afterFrame = (resolve, since) =>
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - since)));
    let start;
    for (const type of ["beforeinput", "click"]) {
        addEventListener(type, (event) => (start = event.timeStamp), true);
    }
    window.echoes = [];
    addEventListener("beforeinput", (event) => {
        afterFrame((time) => echoes.push(time), event.timeStamp);
    });
    window.replaceText = (text) => {
        const box = document.querySelector("textarea");
        start = performance.now();
        box.value = text;
        box.dispatchEvent(new Event("input", { bubbles: true }));
    };
    window.arm = () => {
        window.elapsed = new Promise((resolve) => {
            const observer = new MutationObserver(() => {
                if (output.ariaBusy === "true") return;
                observer.disconnect();
                afterFrame(resolve, start);
            });
            observer.observe(output, { attributeFilter: ["aria-busy"] });
        });
    };
}"""


def run() -> None:
    if not chromium.executable():
        note("page: skipped, since chromium is not on PATH")
        return
    tokenizers = [tokwright.load(real.tokenizer_path(name)) for name in TOKENIZERS]
    with serving(tokenizers, port=0) as address, chromium.launched() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_selector(".tokens span")
        page.evaluate(_WATCH)
        rows = [
            [size, corpus, *_measure(page, corpus, *SIZES[size])]
            for size in SIZES
            for corpus in CORPORA
        ]
    print_table(
        f"Playground, milliseconds to update ({', '.join(TOKENIZERS)})",
        ["size", "corpus", "new text", "slowest", "keystroke", "slowest", "echo", "page turn"],
        rows,
    )


def _measure(page, corpus: str, size: int, repeats: int) -> list[float | None]:
    """The median and the slowest time of each action. No text is sent twice."""
    data = "\n".join(real.corpus_texts(corpus)).encode()
    texts = (data[start : start + size].decode(errors="ignore") for start in count(0, size))
    box, previous = page.get_by_label("Text to tokenize"), page.get_by_text("Previous")

    def timed(action) -> list[float]:
        times = []
        for _ in range(repeats):
            page.evaluate("arm()")
            action()
            times.append(float(page.evaluate("elapsed")))
            if page.get_by_role("alert").count():
                raise SystemExit(page.get_by_role("alert").text_content())
        return [statistics.median(times), max(times)]

    replaced = timed(lambda: page.evaluate("text => replaceText(text)", next(texts)))
    box.focus()
    typed = timed(lambda: page.keyboard.press("e"))
    echo = float(statistics.median(page.evaluate("echoes.splice(0)")))
    turned = timed(previous.click) if previous.is_visible() else [None]
    return [*replaced, *typed, echo, turned[0]]
