"""What a tokenizer does to one text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tokwright.errors import TokwrightError
from tokwright.inspection.agreement import engine_runs, names_engine, shared_length
from tokwright.inspection.results import Difference, Inspection, Segment
from tokwright.inspection.saving import save_inspection
from tokwright.inspection.stages import text_stages
from tokwright.loading import TokenizerLike, load, load_each
from tokwright.outputs import StrPath, check_free
from tokwright.results import signature
from tokwright.spans.groups import token_groups
from tokwright.spans.records import token_records
from tokwright.spans.spans import Spans, text_spans
from tokwright.spec import Spec
from tokwright.streams.framing import choose_frame
from tokwright.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokwright.corpus.reader import CorpusLike

MAX_CHARACTERS = 2_000_000
_SHOWN_DIFFERENCE = 12


def inspect(
    tokenizer: TokenizerLike,
    text: str | None = None,
    *,
    file: StrPath | None = None,
    corpus: CorpusLike | None = None,
    doc: str | int | None = None,
    span: tuple[int | None, int | None] | None = None,
    stream: StrPath | None = None,
    alongside: TokenizerLike | Iterable[TokenizerLike] = (),
    stages: bool = False,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    out: StrPath | None = None,
    force: bool = False,
    **reading: Any,
) -> Inspection:
    """Show the tokens of `text`, of a `file`, or of the document `doc` of a `corpus`.

    `span` picks characters of that text. `alongside` names further tokenizers to show, or engines
    (`transformers:DIR`) whose ids must agree. `stream` is a frozen folder to look the document up
    in, and `out` a folder to write. `reading` says how to read the corpus, as for `Corpus`.
    """
    if out is not None:
        check_free(out, force)
    if stream is not None and doc is None:
        raise TokwrightError("--stream looks a document up by its id. Give --corpus and --doc.")
    whole = _whole_text(text, file, corpus, doc, reading)
    span = None if span is None else _checked_span(span, len(whole))
    text = whole if span is None else whole[span[0] : span[1]]
    if len(text) > MAX_CHARACTERS:
        raise TokwrightError(
            f"The text has {len(text):,} characters, and inspect shows at most "
            f"{MAX_CHARACTERS:,}. Pick a part with --span A:B, or use encode or eval."
        )
    main, others = load(tokenizer), load_each(alongside)
    options = (stages, add_special_tokens, parse_special)
    result = replace(
        _inspect(main, text, [other for other in others if names_engine(other)], *options),
        others=[_inspect(other, text, [], *options) for other in others if not names_engine(other)],
        source_id=None if doc is None else str(doc),
        span=span,
    )
    if stream is not None:
        result = _with_stream(result, main, whole, stream)
    if out is not None:
        save_inspection(result, out, force)
    return result


def _whole_text(
    text: str | None,
    file: StrPath | None,
    corpus: CorpusLike | None,
    doc: str | int | None,
    reading: dict[str, Any],
) -> str:
    given = sum(one is not None for one in (text, file, corpus))
    if given != 1 or (corpus is None) != (doc is None):
        raise TokwrightError("Give exactly one of TEXT, --file FILE and --corpus PATH --doc ID.")
    if text is not None:
        return text
    from tokwright.corpus.reader import Corpus, as_corpus

    if file is None:
        return as_corpus(corpus or (), **reading).document(str(doc))
    files = Corpus(file, documents="file", input_format="text", **reading)
    if len(files.files) != 1:
        raise TokwrightError(f"{file} is not one file. Use --corpus with --doc to pick from many.")
    return "".join(files)


def _checked_span(span: tuple[int | None, int | None], size: int) -> tuple[int, int]:
    begin, end = span[0] or 0, size if span[1] is None else span[1]
    if not 0 <= begin <= end <= size:
        raise TokwrightError(
            f"The span {begin}:{end} does not lie in the text, which has {size:,} characters. "
            f"Give A:B with 0 <= A <= B <= {size}."
        )
    return begin, end


def _inspect(
    tokenizer: Tokenizer,
    text: str,
    engines: list[Tokenizer],
    stages: bool,
    add_special_tokens: bool,
    parse_special: bool,
) -> Inspection:
    spec = tokenizer.spec
    spans = text_spans(tokenizer, text, parse_special=parse_special)
    ids: list[int] = spans.ids.ids.tolist()
    decoded = tokenizer.decode(spans.ids.ids)
    before, after = spec.template if add_special_tokens else ((), ())
    tokens = token_records(tokenizer, text, spans, before, after)
    runs = engine_runs(tokenizer, text, ids, engines, parse_special)
    frame = choose_frame(spec)
    path = tokenizer.source.path if tokenizer.source else None
    return Inspection(
        signature=signature([tokenizer.sha256], add=add_special_tokens, parse=parse_special),
        tokenizer=tokenizer.name,
        tokenizer_file=str(path) if path else None,
        tokenizer_sha256=tokenizer.sha256,
        text=text,
        decoded=decoded,
        characters=len(text),
        body_tokens=len(ids),
        characters_per_token=len(text) / len(ids) if ids else None,
        unknown_tokens=sum(token.unknown for token in tokens),
        byte_fallback_tokens=sum(token.byte_fallback for token in tokens),
        newline_characters=text.count("\n"),
        roundtrip_exact=decoded == text,
        first_difference=_first_difference(text, decoded),
        input_ids=[*before, *ids, *after],
        hf_default_ids=[*spec.template[0], *ids, *spec.template[1]],
        pretraining_bos_eos_ids=[*frame.before, *ids, *frame.after],
        engines_agree=all(run.agrees is not False for run in runs),
        engines=runs,
        spelled_special_tokens=[] if parse_special else _spelled_specials(spec, text),
        tokens=tokens,
        segments=_segments(text, spans, len(before), len(after)),
        stages=text_stages(tokenizer, text) if stages else None,
    )


def _segments(text: str, spans: Spans, before: int, after: int) -> list[Segment]:
    groups = token_groups(text, spans)
    firsts = (groups.offsets + before).tolist()
    segments = [Segment("", index, 1) for index in range(before)]
    done = 0
    for index, (begin, end) in enumerate(
        zip(groups.begin.tolist(), groups.end.tolist(), strict=True)
    ):
        if begin > done:
            segments.append(Segment(text[done:begin], firsts[index], 0))
        segments.append(Segment(text[begin:end], firsts[index], firsts[index + 1] - firsts[index]))
        done = end
    if done < len(text):
        segments.append(Segment(text[done:], firsts[-1], 0))
    return segments + [Segment("", firsts[-1] + index, 1) for index in range(after)]


def _first_difference(text: str, decoded: str) -> Difference | None:
    if text == decoded:
        return None
    at = shared_length(text, decoded)
    return Difference(at, text[at : at + _SHOWN_DIFFERENCE], decoded[at : at + _SHOWN_DIFFERENCE])


def _spelled_specials(spec: Spec, text: str) -> list[str]:
    return [token.content for token in spec.added_tokens if token.special and token.content in text]


def _with_stream(
    result: Inspection, tokenizer: Tokenizer, text: str, stream: StrPath
) -> Inspection:
    from tokwright.streams.lookup import check_document

    found = check_document(stream, tokenizer, result.source_id, text)
    return replace(
        result,
        split=found.split,
        full_record_tokens=found.full_record_tokens,
        full_record_matches_saved_pretraining_stream=(
            found.full_record_matches_saved_pretraining_stream
        ),
        stream_difference=found.difference,
    )
