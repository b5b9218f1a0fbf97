"""The hidden folder in which a stream grows until it is whole, and from which a freeze resumes."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from tokwright.errors import TokwrightError
from tokwright.outputs import StrPath, write_file
from tokwright.streams.manifest import MANIFEST, FileEntry, Manifest, read_manifest

_HIDDEN = ".unfinished"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Checkpoint(Struct):
    settings: str
    """The release, the tokenizer and the options. Other ones cannot continue this work."""
    documents: int = 0
    empty_documents: int = 0
    last: tuple[int, int] = (-1, 0)
    fingerprint: str = ""
    """A hash over every document that has been written."""
    files: list[FileEntry] = []
    publishing: bool = False
    """Whether files of this freeze may already be in the target."""


def _beside(target: Path) -> Path:
    return target.parent / f".{target.name[:100]}{_HIDDEN}"


def is_unfinished(folder: Path) -> bool:
    """Whether a freeze into this folder has begun and not ended."""
    begun = (folder / _HIDDEN).exists() or _beside(folder.resolve()).exists()
    return begun and not (folder / MANIFEST).exists()


class Workspace:
    """Lies beside a new target, which then appears in one step, and inside one that exists."""

    def __init__(self, out: StrPath, force: bool) -> None:
        if "://" in str(out):
            raise TokwrightError(f"--out {out} is a URL. Freeze to a folder, then copy that.")
        self.shown, self.target, self._force = out, Path(out).resolve(), force
        if self.target.exists() and not self.target.is_dir():
            raise TokwrightError(f"{out} exists and is not a folder. Choose another name.")
        beside = _beside(self.target)
        inside = self.target.exists() and not beside.exists()
        self.root = self.target / _HIDDEN if inside else beside
        self._checkpoint = self.root / "checkpoint.json"
        self.staged, self.unshuffled = self.root / "staged", self.root / "unshuffled"
        if not self.root.exists():
            self._check_free()

    def _check_free(self) -> None:
        saved = self._saved()
        if self._force or not self.target.exists():
            return
        if (self.target / MANIFEST).exists():
            raise TokwrightError(
                f"{self.shown} already holds a finished stream. "
                "Choose another name, or pass --force."
            )
        others = any(path != self.root for path in self.target.iterdir())
        if others and not (saved and saved.publishing):
            raise TokwrightError(
                f"{self.shown} already exists and is not empty. "
                "Choose another name, or pass --force."
            )

    @contextmanager
    def locked(self) -> Iterator[Workspace]:
        """Hold the folder. It stays after a failure only if there is work to resume."""
        from filelock import FileLock, Timeout

        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise TokwrightError(f"Another freeze is writing {self.shown}. Wait for it.") from error
        try:
            self._forget_published()
            self._check_free()
            yield self
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise TokwrightError(
                f"{self.shown} could not be written: {error.strerror}. "
                "Make room, and run the same command to resume."
            ) from error
        finally:
            if not self._checkpoint.exists():
                shutil.rmtree(self.root, ignore_errors=True)
            lock.release()

    def _forget_published(self) -> None:
        """Drop the checkpoint of a run that was stopped between publishing and tidying up."""
        saved = self._saved()
        moved = (saved and saved.publishing) or not self.staged.exists()
        if moved and (self.target / MANIFEST).exists():
            self._checkpoint.unlink(missing_ok=True)

    def _saved(self) -> Checkpoint | None:
        try:
            return msgspec.json.decode(self._checkpoint.read_bytes(), type=Checkpoint)
        except OSError, msgspec.MsgspecError:
            return None

    def resumable(self, settings: str) -> Checkpoint | None:
        saved = self._saved()
        return saved if saved and saved.settings == settings and saved.files else None

    def save(self, checkpoint: Checkpoint) -> None:
        write_file(self._checkpoint, msgspec.json.encode(checkpoint), force=True)

    def clear(self) -> None:
        """Forget all work so far."""
        self._take_back()
        self._checkpoint.unlink(missing_ok=True)
        for folder in (self.staged, self.unshuffled):
            self.empty(folder)

    @staticmethod
    def empty(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()

    def _take_back(self) -> None:
        """Remove what an interrupted `publish` left in the target."""
        saved = self._saved()
        if saved and saved.publishing and not (self.target / MANIFEST).exists():
            for entry in saved.files:
                (self.target / entry.name).unlink(missing_ok=True)

    def publish(self, manifest: Manifest) -> None:
        """Make the staged files the target. No manifest is ever there without all of its files."""
        (self.staged / MANIFEST).write_bytes(manifest.to_json())
        if self.target.exists():
            self._check_free()
            stale = self._old_files()
            self.save(Checkpoint("", files=stale + manifest.files, publishing=True))
            for name in (MANIFEST, *(entry.name for entry in stale)):
                (self.target / name).unlink(missing_ok=True)
            for name in (*(entry.name for entry in manifest.files), MANIFEST):
                (self.staged / name).replace(self.target / name)
        else:
            self.staged.rename(self.target)
        self._checkpoint.unlink(missing_ok=True)

    def _old_files(self) -> list[FileEntry]:
        """The files of the stream that is being replaced: a loader might pick up a stale shard."""
        with suppress(TokwrightError):
            if isinstance(old := read_manifest(self.target), Manifest):
                return old.files
        return []
