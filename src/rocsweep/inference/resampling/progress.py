"""One line of progress on standard error, for a person who is waiting."""

import sys
import threading
import time
from typing import Self

_PATIENCE_SECONDS = 1.0


class Progress:
    """`wanted=None` shows the line in a terminal or a notebook, once a run has lasted a second."""

    def __init__(self, total: int, what: str, wanted: bool | None) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._enabled = watched if wanted is None else wanted
        self._total, self._what, self._done, self._width = total, what, 0, 0
        self._next = time.monotonic() + (0 if wanted else _PATIENCE_SECONDS)
        self._lock = threading.Lock()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self._done += steps
            if self._enabled and time.monotonic() >= self._next:
                line = f"{self._done:,} of {self._total:,} {self._what}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
                self._width, self._next = len(line), time.monotonic() + 0.1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._enabled = False
            if self._width:
                print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
