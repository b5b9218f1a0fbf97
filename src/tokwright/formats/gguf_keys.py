"""The keys of a GGUF file that describe its vocabulary."""

from typing import Any

from tokwright.errors import TokwrightError

PREFIX = "tokenizer.ggml."
CHAT_TEMPLATE = "tokenizer.chat_template"
ROLE_KEYS = {
    "bos": "bos_token_id",
    "eos": "eos_token_id",
    "unk": "unknown_token_id",
    "sep": "seperator_token_id",  # The format's own spelling.
    "pad": "padding_token_id",
    "mask": "mask_token_id",
}


class Keys(dict[str, Any]):
    """A file's values by key. An array is a list of strings, or a NumPy array of numbers."""

    def typed[Value](self, name: str, default: Value) -> Value:
        """A key's value, which must be of the same type as the default."""
        value = self.get(name, default)
        if type(value) is not type(default):
            raise TokwrightError(
                f"The GGUF key {name} holds the wrong type of value. Convert the model again."
            )
        return value

    def setting[Value](self, name: str, default: Value) -> Value:
        return self.typed(PREFIX + name, default)
