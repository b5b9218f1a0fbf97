"""The roles of special tokens where no config states them: transformers' classes go by name too."""

from collections.abc import Sequence

from tokwright.spec import AddedToken

_END_OF_TEXT = "<|endoftext|>"
_NAMES = {
    "bos": ("<s>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>", "[BOS]"),
    "eos": ("</s>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<eos>", "[EOS]", _END_OF_TEXT),
    "unk": ("<unk>", "[UNK]"),
    "pad": ("<pad>", "[PAD]"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "mask": ("[MASK]", "<mask>"),
}
ROLES = tuple(_NAMES)


def conventional_roles(tokens: Sequence[AddedToken]) -> dict[str, str]:
    special = {token.content for token in tokens if token.special}
    if special == {_END_OF_TEXT}:
        return {"bos": _END_OF_TEXT, "eos": _END_OF_TEXT}
    roles = {role: name for role in ROLES for name in reversed(_NAMES[role]) if name in special}
    if special >= {"<s>", "</s>", "<mask>"}:
        return {"cls": "<s>", "sep": "</s>"} | roles
    return roles
