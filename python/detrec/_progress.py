"""Progress on stderr, as the command shows it: a bar on a terminal, and a few plain lines in a log."""

import sys
import time

_BAR_LENGTH = 30


class ProgressBar:
    def __init__(self, name: str) -> None:
        self._name = name
        self._started = time.monotonic()
        self._tenths_shown = 0
        self._on_screen = False

    def show(self, done: int, total: int) -> None:
        seconds = time.monotonic() - self._started
        rate = done / max(seconds, 1e-9)
        figures = f"{done}/{total} frames"
        if done:
            minutes, rest = divmod(round((total - done) / rate if done < total else seconds), 60)
            figures += f", {rate:.0f}/s, {minutes}:{rest:02} {'left' if done < total else 'in all'}"
        if sys.stderr.isatty():
            bar = "#" * (_BAR_LENGTH * done // total)
            print(f"\r{self._name} [{bar:{_BAR_LENGTH}}] {figures}\033[K", end="", file=sys.stderr, flush=True)
            self._on_screen = True
        elif 10 * done // total > self._tenths_shown:
            self._tenths_shown = 10 * done // total
            print(f"{self._name}: {figures}", file=sys.stderr)

    def close(self) -> None:
        if self._on_screen:
            print(file=sys.stderr)
