"""What an unfinished job keeps on disk, in a folder beside its output."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.records import Record
from .values import json_line

FORMAT_VERSION = 1


class Journal:
    """A file whose first line says which job it is, and each further line holds the answers to one chunk of reviews.

    A line counts once it has its ending, so whatever stops the process, no chunk is lost or doubled.
    """

    def __init__(self, output: Path) -> None:
        self.output = output.resolve()
        self.folder = self.output.with_name(f"{self.output.name}.unfinished")
        self.path, self.staged = self.folder / "answers", self.folder / "output"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second process away."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / "lock", blocking=False):
                yield
        except Timeout:
            raise RuntimeError(
                f"Another process is writing {self.output}. Wait for it, or choose another name."
            ) from None

    def begin(self, identity: dict[str, Any], restart: bool = False) -> int:
        """Start or resume the journal, and return the number of chunks that an earlier run has answered."""
        identity = json.loads(json_line({"format_version": FORMAT_VERSION, **identity}))
        (self.folder / "done").unlink(missing_ok=True)
        with self.path.open("a+b") as file:
            file.seek(0)
            header, chunks = file.readline(), 0
            kept = len(header)
            for line in file:
                if line.endswith(b"\n"):
                    kept, chunks = kept + len(line), chunks + 1
            if chunks and not restart:
                earlier = json.loads(header)
                if changed := [name for name in identity if earlier.get(name) != identity[name]]:
                    raise ValueError(
                        f"{self.folder} holds part of a job that differs in its {' and '.join(changed)}. "
                        "Run that job's own command to finish it, or pass --restart to discard it."
                    )
                file.truncate(kept)
                return chunks
            file.truncate(0)
        self.add(identity)
        return 0

    def add(self, line: object) -> None:
        """Append a line, and wait until it is on the disk."""
        with self.path.open("ab") as file:
            file.write(json_line(line))
            file.flush()
            os.fsync(file.fileno())

    def answers(self) -> Iterator[Record]:
        """Yield every saved record, in order. Its `text` is not saved, and is None."""
        with self.path.open("rb") as file:
            next(file)
            for line in file:
                yield from json.loads(line)

    def deliver(self) -> None:
        """Give the `staged` file the output's name."""
        with self.staged.open("rb+") as file:
            os.fsync(file.fileno())
        (self.folder / "done").touch()
        self.staged.replace(self.output)

    @property
    def delivered(self) -> bool:
        """Whether the file at the output's path is the one that this job wrote."""
        return (
            all(path.exists() for path in (self.folder / "done", self.path, self.output)) and not self.staged.exists()
        )

    def remove(self) -> None:
        """Delete the folder."""
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
