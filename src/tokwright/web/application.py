"""The playground's routes. A request names tokenizers only by their place in the list."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tokwright.corpus.options import DOCUMENT_UNITS, INPUT_FORMATS
from tokwright.errors import TokwrightError
from tokwright.inspection import characters
from tokwright.inspection.entries import KINDS
from tokwright.reports.escaping import printable
from tokwright.reports.html import render
from tokwright.tokenizer import Tokenizer
from tokwright.web import searching, tabs, tokenizing, uploads
from tokwright.web.guards import UPLOAD_PATH, Guard
from tokwright.web.views import fill

Endpoint = Callable[[Request], Awaitable[Response]]


def build(tokenizers: Sequence[Tokenizer]) -> Starlette:
    def chosen(places: list[int]) -> list[Tokenizer]:
        if not places or not all(0 <= place < len(tokenizers) for place in places):
            raise TokwrightError("Choose at least one of the tokenizers above.")
        return [tokenizers[place] for place in dict.fromkeys(places)]

    def api[Question](
        name: str, kind: type[Question], answer: Callable[[list[Tokenizer], Question], object]
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            question: Any = msgspec.json.decode(await request.body(), type=kind, strict=False)
            return _json(await run_in_threadpool(answer, chosen(question.tokenizers), question))

        return Route(f"/api/{name}", endpoint, methods=["POST"])

    async def evaluate(request: Request) -> Response:
        query = request.query_params
        fields = {**query, "tokenizers": query.getlist("tokenizers")}
        upload = msgspec.convert(fields, uploads.Upload, strict=False)
        return _json(await uploads.evaluated(chosen(upload.tokenizers), upload, request.stream()))

    # The first answer builds each tokenizer's tables, and finds one that cannot be shown.
    warm_up = tokenizing.Question(tokenizers=[], text="Ready: 準備", stages=True)
    tokenizing.answer(list(tokenizers), warm_up)
    routes = [
        Route("/", _constant(_index(tokenizers), "text/html")),
        Route("/reports.js", _constant(render.script(), "text/javascript")),
        Mount("/static", StaticFiles(packages=[("tokwright.web", "static")])),
        api("tokenize", tokenizing.Question, tokenizing.answer),
        api("encode", tokenizing.Question, tokenizing.all_ids),
        api("decode", tabs.Decoding, tabs.decoded),
        api("vocabulary", searching.Search, searching.found),
        api("coverage", tabs.Selection, tabs.covered),
        api("audit", tabs.Choice, tabs.audited),
        Route(UPLOAD_PATH, evaluate, methods=["POST"]),
    ]
    refused = (TokwrightError, msgspec.MsgspecError, UnicodeError, ClientDisconnect, OSError)
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard)],
        exception_handlers=dict.fromkeys(refused, _explain),
    )


def _index(tokenizers: Sequence[Tokenizer]) -> str:
    return fill(
        "index",
        tokenizers=tokenizers,
        style=render.style(),
        names={"block": characters.blocks().names, "script": characters.scripts().names},
        kinds=KINDS,
        input_formats=INPUT_FORMATS,
        document_units=DOCUMENT_UNITS,
    )


def _constant(content: str, media_type: str) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return endpoint


def _json(answer: object) -> Response:
    # Markup is a subclass of str, which the encoder does not take as it is.
    content = msgspec.json.encode(answer, enc_hook=str.__str__)
    return Response(content, media_type="application/json")


def _explain(_: Request, error: Exception) -> Response:
    return PlainTextResponse(printable(str(error), keep="\n"), 400)
