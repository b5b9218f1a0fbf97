"""`transformers:NAME`: whatever `AutoTokenizer` makes of a folder or a Hub id."""

import logging
from pathlib import Path
from threading import Lock
from typing import Any

from tokwright.batch import Ids, Ragged, TextBatch
from tokwright.engines.engine import PLAIN, Engine, Specials
from tokwright.engines.external.failures import InputFailedError
from tokwright.errors import TokwrightError, import_extra
from tokwright.formats.downloads import bound_hub_timeouts
from tokwright.formats.reading import read_source
from tokwright.formats.source import Source

log = logging.getLogger(__name__)


def _from_pretrained(name: str, trust_remote_code: bool) -> Any:
    transformers = import_extra("transformers", "transformers")
    path = Path(name).expanduser()
    options: dict[str, str] = {}
    if path.is_file():
        place = str(path.parent)
        if path.suffix == ".gguf":
            options["gguf_file"] = path.name
    elif path.is_dir():
        place = str(path)
    else:
        place, _, revision = name.partition("@")
        options["revision"] = revision or "main"
        bound_hub_timeouts()
    try:
        return transformers.AutoTokenizer.from_pretrained(
            place, trust_remote_code=trust_remote_code, **options
        )
    except Exception as error:
        remedy = "Give a model's folder or Hub id."
        if "trust_remote_code" in str(error):
            remedy = "If you trust its code, pass --trust-remote-code."
        raise TokwrightError(f"transformers cannot load {name}: {error}\n{remedy}") from error


class TransformersEngine(Engine):
    """Calls the tokenizer as its users do, so its class has the last word on the ids."""

    def __init__(self, name: str, trust_remote_code: bool) -> None:
        self._arguments = (name, trust_remote_code)
        self.tokenizer = _from_pretrained(name, trust_remote_code)
        # A call stores its options in the tokenizer, so two calls must not overlap.
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    @property
    def name(self) -> str:
        return "transformers"

    def encode(self, batch: TextBatch, specials: Specials = PLAIN) -> Ragged:
        with self._lock:
            return Ragged.from_lists(self._rows(batch.to_texts(), specials) if len(batch) else [])

    def _rows(self, texts: list[str], specials: Specials) -> list[list[int]]:
        try:
            encoded = self.tokenizer(
                texts,
                add_special_tokens=specials.add,
                split_special_tokens=not specials.parse,
                padding=False,
                truncation=False,
                return_attention_mask=False,
                return_token_type_ids=False,
                verbose=False,
            )
        except Exception as error:
            if len(texts) == 1:
                name = f"transformers:{self._arguments[0]}"
                raise InputFailedError(name, texts[0], f"raised {error!r}") from error
            half = len(texts) // 2
            return self._rows(texts[:half], specials) + self._rows(texts[half:], specials)
        return list(encoded["input_ids"])

    def decode(self, ids: Ids) -> str:
        with self._lock:
            return str(self.tokenizer.decode(ids.tolist(), clean_up_tokenization_spaces=False))


def open_transformers(name: str, trust_remote_code: bool) -> tuple[Engine, Source | None]:
    """The Source is the pipeline that transformers built, which may not be the file's."""
    engine = TransformersEngine(name, trust_remote_code)
    try:
        return engine, read_source(engine.tokenizer)
    except TokwrightError as error:
        log.info("Only the ids of transformers:%s can be seen. %s", name, error)
        return engine, None
