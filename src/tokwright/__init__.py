"""A workbench for tokenizers. Each name loads its module on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING

from tokwright.version import __version__ as __version__

if TYPE_CHECKING:
    from tokwright.batch import Ragged as Ragged
    from tokwright.conversion.convert import convert as convert
    from tokwright.corpus.reader import Corpus as Corpus
    from tokwright.encoding import count as count
    from tokwright.encoding import decode as decode
    from tokwright.encoding import encode as encode
    from tokwright.errors import TokwrightError as TokwrightError
    from tokwright.evaluation.evaluate import evaluate as evaluate
    from tokwright.formats.families import families as families
    from tokwright.inspection.audit import audit as audit
    from tokwright.inspection.coverage import coverage as coverage
    from tokwright.inspection.inspect import inspect as inspect
    from tokwright.loading import load as load
    from tokwright.parity.check import check as check
    from tokwright.parity.diff import diff as diff
    from tokwright.parity.fixtures import fixtures as fixtures
    from tokwright.spec import Spec as Spec
    from tokwright.streams.freeze import freeze as freeze
    from tokwright.streams.stream import open_stream as open_stream
    from tokwright.streams.verify import verify as verify
    from tokwright.tokenizer import Tokenizer as Tokenizer
    from tokwright.training.extend import extend as extend
    from tokwright.training.prune import prune as prune
    from tokwright.training.train import train as train
    from tokwright.web.server import serve as serve

_MODULES = {
    "Corpus": "corpus.reader",
    "Ragged": "batch",
    "Spec": "spec",
    "Tokenizer": "tokenizer",
    "TokwrightError": "errors",
    "audit": "inspection.audit",
    "check": "parity.check",
    "convert": "conversion.convert",
    "count": "encoding",
    "coverage": "inspection.coverage",
    "decode": "encoding",
    "diff": "parity.diff",
    "encode": "encoding",
    "evaluate": "evaluation.evaluate",
    "extend": "training.extend",
    "families": "formats.families",
    "fixtures": "parity.fixtures",
    "freeze": "streams.freeze",
    "inspect": "inspection.inspect",
    "load": "loading",
    "open_stream": "streams.stream",
    "prune": "training.prune",
    "serve": "web.server",
    "train": "training.train",
    "verify": "streams.verify",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'tokwright' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"tokwright.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
