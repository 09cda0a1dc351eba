# SPDX-License-Identifier: GPL-2.0-only
"""Results as TAP lines: printing ours, and reading a guest's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..host import Failure


@dataclass(frozen=True)
class Result:
    name: str
    ok: bool
    skip_reason: str = ""
    notes: str = ""


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def expect_equal(got: object, wanted: object) -> None:
    expect(got == wanted, f"got {got!r}, not {wanted!r}")


def parse(text: str) -> list[Result]:
    """Read one level of TAP, whose plan must be met. Other lines explain the next result."""
    results = []
    notes: list[str] = []
    for line in text.splitlines():
        if found := re.fullmatch(r"(ok|not ok) \d+ (.+?)(?: # SKIP ?(.*))?", line):
            expect(found[3] != "", f"a skip does not give its reason: {line}")
            results.append(Result(found[2], found[1] == "ok", found[3] or "", "\n".join(notes)))
            notes = []
        elif not re.match(r"K?TAP version|1\.\.", line):
            notes.append(line.removeprefix("# "))
    plan = re.search(r"^1\.\.(\d+)$", text, re.MULTILINE)
    expect(results and plan and int(plan[1]) == len(results), f"tests are missing from:\n{text}")
    return results


class Report:
    def __init__(self, scope: str) -> None:
        """`scope` goes before every name."""
        self.failed = False
        self._scope = scope

    def add(self, result: Result, prefix: str = "") -> None:
        name = f"{self._scope}{prefix}{result.name}"
        skip = f" # SKIP {result.skip_reason}" if result.skip_reason else ""
        print(f"{'ok' if result.ok else 'not ok'} {name}{skip}", flush=True)
        if not result.ok:
            self.failed = True
            self.note(result.notes)

    @staticmethod
    def note(text: str) -> None:
        for line in text.splitlines():
            print(f"# {line}", flush=True)

    @contextmanager
    def within(self, name: str) -> Iterator[None]:
        """The names of the block's results start with this one, unless it is empty."""
        outer = self._scope
        self._scope += f"{name}." if name else ""
        try:
            yield
        finally:
            self._scope = outer

    @contextmanager
    def test(self, name: str) -> Iterator[None]:
        """The block passes unless it raises Failure."""
        try:
            yield
        except Failure as error:
            self.add(Result(name, False, notes=str(error)))
        else:
            self.add(Result(name, True))
