"""Tokenizer families: what their rank files leave unsaid, and where their publishers keep them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokwright.errors import TokwrightError
from tokwright.formats import family_tokens as tokens
from tokwright.formats import patterns
from tokwright.formats.roles import conventional_roles
from tokwright.models import Bpe, Ranks
from tokwright.results import Result, signature
from tokwright.spec import AddedToken, Spec, byte_level_step, template_steps

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Family:
    name: str
    patterns: tuple[str, ...]
    """The split stages. All but DeepSeek have one."""
    size: int
    """The highest id of the ordinary tokens, plus one."""
    added_tokens: Callable[[], list[AddedToken]]
    download: str
    """A Hub id, or the address of the file whose hash is `sha256`."""
    sha256: str | None = None
    """The hash of the publisher's rank file, by which a copy is recognized."""
    nfc: bool = False
    ignore_merges: bool = True
    adds_bos: bool = False
    reserved: int = 0
    """This many ids after the ranks are special tokens, whether or not they have a name."""

    def spec(self, model: Ranks | Bpe, stated: Sequence[AddedToken] = ()) -> Spec:
        """A model in this family's pipeline. Tokens that its folder states replace the family's."""
        added = self.filled(stated or self._tokens_for(model), len(model.pieces))
        roles = conventional_roles(added)
        first = [t for t in added if self.adds_bos and t.content == roles.get("bos")]
        return Spec(
            model,
            normalizers=({"type": "NFC"},) if self.nfc else (),
            splitters=patterns.byte_level_splitters(*self.patterns),
            post_processors=template_steps(first, ()),
            decoders=(byte_level_step(),),
            added_tokens=added,
            roles=roles,
        )

    def filled(self, named: Sequence[AddedToken], size: int) -> tuple[AddedToken, ...]:
        """The named tokens and the reserved ones after `size` ranks, in the order of their ids."""
        added = {token.id: token for token in named}
        for id_ in range(size, size + self.reserved):
            added.setdefault(id_, AddedToken(id_, f"<|reserved_token_{id_}|>"))
        return tuple(added[id_] for id_ in sorted(added))

    def _tokens_for(self, model: Ranks | Bpe) -> list[AddedToken]:
        """The family's tokens. None takes an id from the model: later ones follow its end."""
        pieces, own = model.pieces, self.added_tokens()
        inside = {token.content for token in own}.intersection(pieces)
        kept = [replace(t, id=pieces.index(t.content)) for t in own if t.content in inside]
        shift = len(pieces) - len([token for token in kept if token.id >= self.size]) - self.size
        if shift:
            log.warning(
                "The file has %d ids where %s has %d, so added tokens may get other ids too.",
                *(len(pieces), self.name, self.size),
            )
        for token in own:
            id_ = token.id + shift if token.id >= self.size else token.id
            if token.content not in inside and (id_ >= len(pieces) or pieces[id_] is None):
                kept.append(replace(token, id=id_))
        return kept


_OPENAI = "https://openaipublic.blob.core.windows.net/encodings/{}_base.tiktoken"
_META = "https://raw.githubusercontent.com/meta-llama/llama-models/main/models/{}/tokenizer.model"
_MISTRAL = (
    "https://raw.githubusercontent.com/mistralai/mistral-common/main/"
    "src/mistral_common/data/tekken_240718.json"
)
_GPT2, _LLAMA3, _O200K = (patterns.GPT2,), (patterns.LLAMA3,), (patterns.O200K,)
_QWEN2 = (patterns.QWEN2,)

# fmt: off
_TABLE = (
    Family("gpt2", _GPT2, 50256, tokens.gpt2, "openai-community/gpt2", ignore_merges=False),
    Family("r50k", _GPT2, 50256, tokens.gpt2, _OPENAI.format("r50k"),
           "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"),
    Family("p50k", _GPT2, 50281, tokens.gpt2, _OPENAI.format("p50k"),
           "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"),
    Family("cl100k", (patterns.CL100K,), 100256, tokens.cl100k, _OPENAI.format("cl100k"),
           "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"),
    Family("o200k", _O200K, 199998, tokens.o200k, _OPENAI.format("o200k"),
           "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"),
    Family("gpt-neox", _GPT2, 50254, tokens.gpt_neox, "EleutherAI/pythia-70m",
           nfc=True, ignore_merges=False),
    Family("llama3", _LLAMA3, 128000, tokens.llama3, _META.format("llama3"),
           "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55", adds_bos=True),
    Family("llama4", _O200K, 200000, tokens.llama4, _META.format("llama4"),
           "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed", adds_bos=True),
    Family("qwen", _QWEN2, 151643, tokens.qwen, "Qwen/Qwen-7B",
           "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186", nfc=True),
    Family("qwen2", _QWEN2, 151643, tokens.qwen2, "Qwen/Qwen2-7B", nfc=True, ignore_merges=False),
    Family("qwen3", _QWEN2, 151643, tokens.qwen3, "Qwen/Qwen3-8B", nfc=True, ignore_merges=False),
    Family("qwen3.5", (patterns.QWEN35,), 248044, tokens.qwen35, "Qwen/Qwen3.5-27B",
           nfc=True, ignore_merges=False),
    Family("deepseek-v3", patterns.DEEPSEEK3, 128000, tokens.deepseek_v3,
           "deepseek-ai/DeepSeek-V3", ignore_merges=False),
    Family("kimi-k2", (patterns.KIMI,), 163584, tokens.kimi_k2, "moonshotai/Kimi-K2-Instruct",
           reserved=256),
    Family("glm-5", _LLAMA3, 154820, tokens.glm5, "zai-org/GLM-5"),
    Family("tekken", (patterns.TEKKEN,), 131072, tokens.tekken, _MISTRAL,
           "eccd1665d2e477697c33cb7f0daa6f6dfefc57a0a6bceb66d4be52952f827516", adds_bos=True),
    Family("whisper", _GPT2, 50257, tokens.whisper, "openai/whisper-tiny",
           "b34b360dbb493e781e479794586d661700670d65564001f23024971d1f2fa126", ignore_merges=False),
)
# fmt: on

FAMILIES = {family.name: family for family in _TABLE}
BY_HASH = {family.sha256: family for family in _TABLE if family.sha256}


def find_family(name: str) -> Family | None:
    """The family of a name in any letter case. tiktoken's names, like `o200k_base`, count."""
    return FAMILIES.get(name.lower().removesuffix("_base"))


def family_named(name: str) -> Family:
    family = find_family(name)
    if family is None:
        raise TokwrightError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
    return family


@dataclass(frozen=True)
class FamilyFacts:
    name: str
    base_size: int
    vocab_size: int
    patterns: list[str]
    normalizer: str | None
    ignore_merges: bool
    adds_bos: bool
    added_tokens: dict[str, int]
    download: str


@dataclass(frozen=True)
class Families(Result):
    signature: str
    families: list[FamilyFacts]


def families() -> Families:
    """Every family alias, with its pattern, flags, added tokens and download."""
    return Families(signature(()), [_facts(family) for family in _TABLE])


def _facts(family: Family) -> FamilyFacts:
    added = {token.content: token.id for token in family.filled(family.added_tokens(), family.size)}
    return FamilyFacts(
        family.name,
        family.size,
        max(family.size, max(added.values()) + 1),
        list(family.patterns),
        "NFC" if family.nfc else None,
        family.ignore_merges,
        family.adds_bos,
        added,
        family.download,
    )
