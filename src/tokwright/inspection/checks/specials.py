"""Control tokens and added tokens: `special-tokens`, `double-bos` and `added-tokens`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from tokwright.formats.hf_config import TOKEN_LISTS, templates_by_name
from tokwright.inspection.checks.subject import MOST_EXAMPLES, Finding, Subject, quote
from tokwright.models import Unigram
from tokwright.spec import AddedToken, Spec

_MARKER = re.compile(r"<[|｜].+[|｜]>|</?[A-Za-z_]+>|\[/?[A-Z_]+\]")
_JINJA_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
_MOST_SEARCHED = 2_000
"""How many added words are looked for inside the vocabulary's words."""


def _chat_templates(spec: Spec) -> str:
    """Every chat template's source. Templates are code, so they are read and never run."""
    named = templates_by_name(spec.config.get("chat_template")).values()
    return _JINJA_COMMENT.sub("", "\n".join([spec.chat_template or "", *named]))


def special_tokens(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    count = sum(token.special for token in spec.added_tokens)
    if count:
        yield Finding("pass", f"Special tokens: {count:,}, each with an id that no text reaches.")
    yield Finding("skipped", "There are no special tokens.")
    for find in (_absent, _misnumbered, _shared, _reachable, _unmatched):
        yield from find(subject)


def _absent(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    declared = {name: f"{role}_token" for role, name in spec.roles.items()}
    for key in TOKEN_LISTS:
        listed = spec.config.get(key) or ()
        for entry in listed.values() if isinstance(listed, dict) else listed:
            declared[str(entry.get("content") if isinstance(entry, dict) else entry)] = key
    if absent := [
        f"{key} {quote(name)}" for name, key in declared.items() if name not in spec.piece_ids
    ]:
        # A list of extra tokens beside a bare model is how transformers is told to append them.
        has_role = any(name not in spec.piece_ids for name in spec.roles.values())
        yield Finding(
            "fail" if has_role else "warn",
            "The config names special tokens that the vocabulary lacks. transformers appends them, "
            "with ids that the model may not have.",
            absent,
            "Correct their spelling in tokenizer_config.json, or add them to the vocabulary.",
        )


def _misnumbered(subject: Subject) -> Iterator[Finding]:
    stated: list[tuple[str, int]] = []
    for step in subject.spec.post_processors:
        stated += [tuple(step[key]) for key in ("cls", "sep") if key in step]
        for one in step.get("special_tokens", {}).values():
            stated += zip(one["tokens"], one["ids"], strict=False)
    wrong = [
        f"{quote(name)} is added as {subject.entry(id_)}"
        for name, id_ in stated
        if subject.spec.piece_ids.get(name) != id_
    ]
    if wrong:
        message = "The post-processor adds ids that are not those of the tokens that it names."
        yield Finding("fail", message, wrong, "Correct the ids in the post-processor.")


def _shared(subject: Subject) -> Iterator[Finding]:
    spec = subject.spec
    names: dict[int, dict[str, None]] = defaultdict(dict)
    for token in spec.added_tokens:
        names[token.id][token.content] = None
        if token.id < len(spec.model.pieces) and (piece := spec.model.pieces[token.id]):
            names[token.id][piece] = None
    shared = [
        f"id {id_}: {', '.join(map(quote, spellings))}"
        for id_, spellings in names.items()
        if len(spellings) > 1 and subject.vocabulary.is_special[id_]
    ]
    if shared:
        message = "Some special ids have several spellings, and decode as only one."
        yield Finding("warn", message, shared, "Keep one spelling for each id.")
    if (pad := spec.role_id("pad")) is not None and pad == spec.role_id("eos"):
        yield Finding(
            "warn",
            "Padding and EOS share an id, so a loss that masks padding never teaches stopping.",
            [f"pad_token and eos_token are both {subject.entry(pad)}"],
            "Pad with another token, or mask by position and not by id.",
        )


def _reachable(subject: Subject) -> Iterator[Finding]:
    spec, templates = subject.spec, _chat_templates(subject.spec)
    plain = [token.content for token in subject.added if not token.special]
    markers = [name for name in plain if _MARKER.fullmatch(name)]
    markers += [token.content for token in spec.added_tokens if token.special]
    markers += [name for name in spec.roles.values() if name in spec.piece_ids]
    markers = sorted(dict.fromkeys(markers), key=lambda name: (name not in templates, len(name)))
    rows = subject.tokenizer.encode_batch(markers)
    reached = [
        f"{quote(name)} in a text gives id {id_}"
        for name, ids in zip(markers, rows, strict=True)
        if (id_ := spec.piece_ids[name]) in ids and id_ != spec.unk_id
    ]
    if reached:
        yield Finding(
            "warn",
            f"Control tokens that plain text can forge: {len(reached):,}.",
            reached,
            "Mark them special, or remove their spellings from untrusted text.",
        )
    pieces = set(spec.model.pieces) if isinstance(spec.model, Unigram) else set()
    inner = [
        t for t in spec.added_tokens if t.special and t.content in pieces and t.id != spec.unk_id
    ]
    if inner:
        yield Finding(
            "info",
            "Special tokens are also Unigram pieces. tokwright keeps text from them, but the "
            "tokenizers library can emit them even with split_special_tokens.",
            [subject.entry(token.id) for token in inner],
            "Remove their spellings from untrusted text before that library encodes it.",
        )


def _unmatched(subject: Subject) -> Iterator[Finding]:
    tokens = [
        t for t in subject.spec.added_tokens if t.special and t.normalized and not t.single_word
    ]
    if not tokens or not subject.spec.normalizers:
        return
    texts = [f"done{token.content}" for token in tokens]
    rows = subject.tokenizer.encode_batch(texts, parse_special=True)
    missed = [
        f"{quote(text)} does not give id {token.id}"
        for token, text, ids in zip(tokens, texts, rows, strict=True)
        if token.id not in ids
    ]
    if missed:
        yield Finding(
            "warn",
            "Special tokens are normalized under a prefix space, so none is matched after a word.",
            missed,
            'Set "normalized": false on them.',
        )


def double_bos(subject: Subject) -> Iterator[Finding]:
    spec, templates = subject.spec, _chat_templates(subject.spec)
    before = spec.template[0]
    if len(before) > 1 and before[0] == before[1]:
        example = f"Every text starts with {list(before)}"
        yield Finding(
            "warn", "The post-processor adds BOS twice.", [example], "Remove one of them."
        )
    if not templates.strip():
        yield Finding("skipped", "There is no chat template.")
        return
    yield Finding("pass", "The chat template and the post-processor do not both add BOS.")
    if not before:
        return
    bos = spec.pieces[before[0]] or ""
    by_name = before[0] == spec.role_id("bos") and re.search(r"\bbos_token\b", templates)
    if by_name or (bos and bos in templates):
        yield Finding(
            "warn",
            "The chat template and the post-processor both add BOS.",
            [f"A rendered chat that is then encoded starts {quote(bos + bos)}: {[before[0]] * 2}"],
            "Encode a rendered chat with add_special_tokens=False.",
        )


def added_tokens(subject: Subject) -> Iterator[Finding]:
    tokens = [token for token in subject.added if not token.special]
    if not tokens:
        yield Finding("skipped", "There are no added tokens but special ones.")
        return
    yield Finding("pass", f"Added tokens: {len(tokens):,}. They leave words and spaces alone.")
    if cut := list(islice(_cut_words(subject, tokens), MOST_EXAMPLES)):
        message = "Added tokens are matched inside ordinary words, and cut them."
        yield Finding("warn", message, cut, 'Set "single_word": true, or add them with `extend`.')
    if respaced := list(islice(_respaced(subject, tokens), MOST_EXAMPLES)):
        yield Finding(
            "warn",
            "Added tokens change the spaces beside them.",
            respaced,
            "Turn off lstrip and rstrip. Under a prefix space, add words with `extend` instead.",
        )


def _cut_words(subject: Subject, tokens: list[AddedToken]) -> Iterator[str]:
    """The vocabulary's own words serve as the ordinary ones, the most frequent first."""
    pieces, prefix = subject.spec.pieces, getattr(subject.spec.model, "continuing_prefix", "")
    words = "\n".join(
        text.strip()
        for id_, text in subject.ordinary.items()
        if text.strip().isalpha() and not (prefix and str(pieces[id_]).startswith(prefix))
    )
    words = f"\n{words}\n"
    for token in [token for token in tokens if token.content.isalpha()][:_MOST_SEARCHED]:
        found = re.finditer(re.escape(token.content), words) if token.content in words else ()
        around = {
            words[words.rindex("\n", 0, one.start()) + 1 : words.index("\n", one.end())]: None
            for one in islice(found, 50)
        }
        around.pop(token.content, None)
        # A word with letters on both sides of the token shows it best.
        ordered = sorted(around, key=lambda word: token.content not in word[1:-1])
        for word in [word for word in ordered if token.id in subject.ids(word)][:2]:
            yield f"{quote(word)} is cut as {subject.pieces(word)}"


def _respaced(subject: Subject, tokens: list[AddedToken]) -> Iterator[str]:
    if subject.decoded("a, a").strip() != "a, a" and subject.decoded("a a").strip() != "a a":
        return
    frames = ["a {} rolls"] + ["a{}b"] * (subject.decoded("a  b").strip() == "a  b")
    for token in tokens[:_MOST_SEARCHED]:
        for text in (frame.format(token.content) for frame in frames if token.content.strip()):
            decoded = subject.decoded(text).strip()
            if decoded != text and decoded.replace(" ", "") == text.replace(" ", ""):
                yield f"{quote(text)} comes back as {quote(decoded)}"
                break
