"""A tokenizer before training: its pipeline and special tokens, around a model with no entries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tokwright.byte_alphabet import FALLBACK_PIECES
from tokwright.engines.reference import reference_engine
from tokwright.errors import TokwrightError, UnsupportedError
from tokwright.formats import patterns
from tokwright.formats.families import family_named
from tokwright.formats.hf_config import TOKEN_LISTS
from tokwright.formats.roles import conventional_roles
from tokwright.formats.sentencepiece_translation import as_sentencepiece
from tokwright.formats.translation import as_tokenizers
from tokwright.models import Bpe, Model, PieceKind, Ranks, SentencePiece, WordPiece
from tokwright.spec import AddedToken, Spec, byte_level_step, template_steps
from tokwright.training.design import ROLES, Design
from tokwright.training.renumbering import with_model

MAX_WORD_LENGTH = 1_000_000
"""WordPiece makes any longer word unknown. In text without spaces, a word is a whole clause."""

_BERT_ROLES = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
_NO_MERGES = np.zeros((0, 3), np.int32)


def is_sentencepiece_style(spec: Spec) -> bool:
    return not spec.byte_level and not isinstance(spec.model, WordPiece)


def blank_spec(design: Design, like: Spec | None) -> Spec:
    spec = _own_pipeline(design) if like is None else _pipeline_of(like, design)
    spec = _with_specials(spec, design, given=like is not None)
    spec = replace(spec, chat_template=design.chat_template or spec.chat_template)
    if design.chat_template:
        spec = replace(spec, config={k: v for k, v in spec.config.items() if k != "chat_template"})
    spec = with_model(listing(spec, design.special_tokens), _blank_model(spec))
    if design.pattern:
        reference_engine(spec).split("Fail early on a pattern that cannot be read.")
    return spec


def _own_pipeline(design: Design) -> Spec:
    lowercase = ({"type": "Lowercase"},) if design.lowercase else ()
    if design.algorithm == "wordpiece":
        return Spec(
            WordPiece([], max_word_length=MAX_WORD_LENGTH),
            normalizers=({"type": "NFKC"}, *lowercase),
            splitters=({"type": "BertPreTokenizer"},),
            decoders=({"type": "WordPiece", "prefix": "##", "cleanup": False},),
            roles=_BERT_ROLES,
        )
    if design.sentencepiece:
        from tokwright.training.with_sentencepiece import lowercasing_charsmap

        model = SentencePiece(
            "bpe" if design.algorithm == "bpe" else "unigram",
            [],
            np.zeros(0, np.float32),
            np.zeros(0, np.uint8),
            byte_fallback=True,
            charsmap=lowercasing_charsmap() if design.lowercase else b"",
            remove_extra_whitespaces=False,
        )
        return Spec(model, roles={"unk": "<unk>", "bos": "<s>", "eos": "</s>"})
    stages = family_named(design.family).patterns if design.family else None
    stages = stages or (patterns.portable(design.pattern or patterns.QWEN35),)
    return Spec(
        Bpe([], _NO_MERGES),
        normalizers=lowercase,
        splitters=patterns.byte_level_splitters(*stages),
        decoders=(byte_level_step(),),
        roles={"eos": "<|endoftext|>"},
    )


def _pipeline_of(like: Spec, design: Design) -> Spec:
    design.refuse("--like, which takes the whole pipeline", "lowercase", "family", "pattern")
    if isinstance(like.model, Ranks):
        like = as_tokenizers(replace(like, model=Ranks([])))
    model = like.model
    if is_sentencepiece_style(like) and design.sentencepiece:
        like = as_sentencepiece(like)
        assert isinstance(like.model, SentencePiece)
        return replace(
            like,
            model=replace(like.model, algorithm="bpe" if design.algorithm == "bpe" else "unigram"),
            roles={**like.roles, "unk": str(like.pieces[like.unk_id or 0])},
        )
    if isinstance(model, WordPiece) and design.algorithm == "wordpiece":
        return replace(like, roles={**like.roles, "unk": model.unk_token})
    plain = isinstance(model, Bpe) and not model.continuing_prefix and not model.word_suffix
    if plain and like.byte_level and design.algorithm == "bpe" and not design.sentencepiece:
        return like
    raise UnsupportedError(
        f"--like names a {'byte-level ' * like.byte_level}{type(model).__name__} tokenizer, whose "
        "pipeline does not fit this algorithm. Train the same kind, or leave --like out."
    )


def check_specials(names: Iterable[str]) -> None:
    for name in names:
        if len(name.strip()) < 2 or name in FALLBACK_PIECES or not name.isprintable():
            raise TokwrightError(
                f"{name!r} cannot be a special token: it is needed for ordinary text, or cannot "
                "be printed. Spell one with two or more visible characters, as in <|name|>."
            )


def listing(spec: Spec, names: Iterable[str]) -> Spec:
    """The Spec with a config that names these special tokens, unless a role already does."""
    others = [name for name in names if name not in spec.roles.values()]
    lists = [key for key in TOKEN_LISTS if isinstance(spec.config.get(key), list)]
    listed = [*dict.fromkeys([*(name for key in lists for name in spec.config[key]), *others])]
    config = dict.fromkeys([TOKEN_LISTS[0], *lists], listed) if others else {}
    return replace(spec, config={**spec.config, **config})


def _roles(spec: Spec, design: Design, *, given: bool) -> dict[str, str]:
    """Options win, then the pipeline's own roles, but for byte-level BPE's default ending."""
    by_name = conventional_roles([AddedToken(0, name) for name in design.special_tokens])
    if by_name.get("bos") == by_name.get("eos"):
        by_name.pop("bos", None)
    own = dict(spec.roles)
    roles = own | by_name if isinstance(spec.model, Bpe) and not given else own | by_name | own
    roles |= {role: name for role in ROLES if (name := getattr(design, role)) is not None}
    roles = {role: name for role, name in roles.items() if name != "none"}
    if "unk" not in roles and not isinstance(spec.model, Bpe):
        raise TokwrightError("This kind of tokenizer needs an unknown token. Leave --unk out.")
    return roles


def _with_specials(spec: Spec, design: Design, *, given: bool) -> Spec:
    """The pipeline's own tokens come first, then those asked for, and the reserved slots last."""
    roles = _roles(spec, design, given=given)
    check_specials([*design.special_tokens, *filter(None, (getattr(design, r) for r in ROLES))])
    leading = [] if given or isinstance(spec.model, Bpe) else [roles.get(r) for r in spec.roles]
    reserved = [f"<|reserved_{number}|>" for number in range(design.reserved)]
    tokens = {token.content: token for token in spec.added_tokens}
    for name in filter(None, (*leading, *design.special_tokens, *roles.values(), *reserved)):
        tokens.setdefault(name, AddedToken(spec.size + len(tokens), name))
    spec = replace(spec, added_tokens=tuple(tokens.values()), roles=roles)
    if given and design.bos is None and design.eos is None:
        return spec
    return replace(spec, post_processors=_template(spec, tokens, design, given=given))


def _template(
    spec: Spec, tokens: Mapping[str, AddedToken], design: Design, *, given: bool
) -> tuple[Mapping[str, object], ...]:
    def holding(*roles: str) -> Sequence[AddedToken]:
        return [tokens[spec.roles[role]] for role in roles if role in spec.roles]

    if isinstance(spec.model, WordPiece) and given:
        return spec.post_processors
    if isinstance(spec.model, WordPiece):
        [step] = template_steps(holding("cls"), holding("sep"))
        return ({**step, "pair": step["pair"][:3] + step["pair"][4:]},)  # BERT has one [CLS].
    before, after = map(bool, spec.template) if given else (True, design.algorithm == "unigram")
    opening = holding("bos") if before or design.bos else ()
    return template_steps(opening, holding("eos") if after else ())


def _blank_model(spec: Spec) -> Model:
    model, added = spec.model, sorted(spec.added_tokens, key=lambda token: token.id)
    pieces = [token.content for token in added]
    if isinstance(model, WordPiece):
        return replace(model, pieces=pieces, unk_token=spec.roles["unk"], aliases={})
    if isinstance(model, Bpe):
        return Bpe(pieces, _NO_MERGES, ignore_merges=model.ignore_merges)
    assert isinstance(model, SentencePiece)
    whole = [
        model.pieces[id_] for id_ in np.flatnonzero(model.kinds == PieceKind.USER_DEFINED).tolist()
    ]
    kinds: dict[str | None, PieceKind] = {
        token.content: PieceKind.CONTROL if token.special else PieceKind.USER_DEFINED
        for token in added
    }
    kinds |= {piece: PieceKind.USER_DEFINED for piece in whole if piece not in kinds}
    kinds[spec.roles["unk"]] = PieceKind.UNKNOWN
    scores = np.zeros(len(kinds), np.float32)
    return replace(
        model, pieces=list(kinds), scores=scores, kinds=np.array([*kinds.values()], "u1")
    )
