"""The chat template that a new tokenizer ships with."""

import re
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError

from tokwright.errors import TokwrightError
from tokwright.formats.files import read_text

_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*(?:end)?)generation\b")
"""The one tag that transformers adds to Jinja. It is read as `with` is."""


def template_text(template: str | Path) -> str:
    """A template, or a file's, that Jinja can read. It is never run."""
    text = read_text(template) if isinstance(template, Path) else template
    place = template if isinstance(template, Path) else "The chat template"
    if "{{" not in text and "{%" not in text:
        raise TokwrightError(
            f"{place} holds no Jinja tag, so every chat would give the same text. "
            "Give a template's text, or its file as a pathlib.Path or with --chat-template."
        )
    try:
        Environment(extensions=["jinja2.ext.loopcontrols"]).parse(
            _GENERATION_TAG.sub(r"\1with", text)
        )
    except TemplateSyntaxError as error:
        raise TokwrightError(
            f"{place}, line {error.lineno}, is not Jinja: {error.message} Correct that line."
        ) from error
    return text
