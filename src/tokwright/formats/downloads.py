"""Fetching a tokenizer from the Hub or its publisher, once. Weights are never fetched."""

import hashlib
import logging
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from tokwright.cache import cache_folder
from tokwright.errors import TokwrightError
from tokwright.formats import hf_config
from tokwright.formats.files import MAX_FILE_BYTES
from tokwright.formats.folders import FORMS, forms_in
from tokwright.outputs import write_file

log = logging.getLogger(__name__)

HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*(?:/\w[\w.-]*)*))?", re.ASCII)

_WANTED = (*FORMS, *hf_config.FILES, "merges.txt", "vocab.bpe", "vocab.*.json")
# Weights are sometimes named `.model` too.
_TOKENIZER_MODEL = re.compile(r"token|piece|vocab|spm|bpe|unigram|^sp\b", re.IGNORECASE)
_TIMEOUT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 24 * 60 * 60


def hub_folder(repo: str, revision: str | None) -> Path:
    """A folder of the Hub's cache with all the tokenizer files of a repository.

    That cache does not know whether a snapshot has them all, since other programs fetch single
    files. So the list is kept here, and with it nothing needs the network.
    """
    snapshot = _cached_snapshot(repo, revision or "main")
    listing = _listing(snapshot)
    if listing.is_file():
        names = listing.read_text("utf-8").splitlines()
        if all((snapshot / name).is_file() for name in names):
            return snapshot
    try:
        snapshot, names = _download(repo, revision)
    except Exception as error:  # The client raises the errors of whichever HTTP library it uses.
        if not forms_in(snapshot):
            raise TokwrightError(_explain(repo, revision, error)) from error
        log.warning("%s cannot be checked on the Hub, so the cached files are used.", repo)
        return snapshot
    with suppress(OSError):
        write_file(_listing(snapshot), "\n".join(names), force=True)
    return snapshot


def _cached_snapshot(repo: str, revision: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    root = Path(HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"
    ref = root / "refs" / revision
    return root / "snapshots" / (ref.read_text("utf-8").strip() if ref.is_file() else revision)


def _listing(snapshot: Path) -> Path:
    return cache_folder() / "hub" / snapshot.parent.parent.name / snapshot.name


def _is_wanted(name: str) -> bool:
    if "/" in name:
        return fnmatchcase(name, f"{hf_config.NAMED_TEMPLATES}/*.jinja")
    if ".model" in name and not _TOKENIZER_MODEL.search(name):
        return False
    return any(fnmatchcase(name, pattern) for pattern in _WANTED)


def bound_hub_timeouts() -> None:
    """Users of mirrors set these to decades, which overflows when the Hub's client connects."""
    from huggingface_hub import constants

    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), _LONGEST_WAIT_SECONDS))


def _download(repo: str, revision: str | None) -> tuple[Path, list[str]]:
    from huggingface_hub import hf_hub_download, model_info

    bound_hub_timeouts()
    info = model_info(repo, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS)
    files = [file for file in info.siblings or () if (file.size or 0) <= MAX_FILE_BYTES]
    names = [file.rfilename for file in files if _is_wanted(file.rfilename)]
    if not any(fnmatchcase(name, form) for name in names for form in FORMS):
        raise TokwrightError("it has no tokenizer file at its top level")
    for name in names:
        path = Path(hf_hub_download(repo, name, revision=revision))
    return path.parents[name.count("/")], names


def _explain(repo: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return f"{repo} is gated. Accept its terms on the Hub, then run: hf auth login"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repo} has no revision {revision!r}. Check the part after the @."
    if status in (401, 403, 404):
        return (
            f"{repo} is not a file or a folder, and the Hub has no such model that you may read. "
            "Check the spelling; for a private or gated model, run: hf auth login"
        )
    if isinstance(error, TokwrightError):
        return f"{repo} cannot be used: {error}. Download the tokenizer and name its file."
    if isinstance(error, OSError) and error.filename:
        return f"{repo} cannot be stored ({error}). Set HF_HOME to a folder that can be written."
    cause = str(error).partition("\n")[0] or type(error).__name__
    return (
        f"{repo} is not a file or a folder, is not cached, and cannot be fetched from the Hub "
        f"({cause}). Check the network, or name a local copy."
    )


def published_file(url: str, sha256: str) -> Path:
    """The cached copy of a file whose hash is known."""
    path = cache_folder() / "downloads" / sha256[:16] / url.rpartition("/")[2]
    if path.is_file():
        return path
    from http.client import HTTPException
    from urllib.request import urlopen

    log.info("Downloading %s", url)
    remedy = "Download it another way and name the file."
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            data = response.read(MAX_FILE_BYTES)
    except (OSError, HTTPException) as error:
        raise TokwrightError(f"{url} cannot be fetched ({error}). {remedy}") from error
    if hashlib.sha256(data).hexdigest() != sha256:
        raise TokwrightError(f"{url} did not give the file with SHA-256 {sha256}. {remedy}")
    try:
        write_file(path, data, force=True)
    except OSError as error:
        raise TokwrightError(
            f"{url} cannot be stored ({error}). Set TOKWRIGHT_CACHE to a writable folder."
        ) from error
    return path
