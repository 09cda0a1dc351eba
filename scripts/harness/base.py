# SPDX-License-Identifier: GPL-2.0-only
"""The versions of Linux that the series is carried on. LINUX= chooses one."""

import os
from dataclasses import dataclass

from .host import Failure


@dataclass(frozen=True)
class Base:
    name: str  # also its folder in patches/
    version: tuple[int, int]
    release: str | None  # of Debian, that has its source; None for the host's own

    @property
    def number(self) -> str:
        return "%d.%d" % self.version

    @property
    def package(self) -> str:
        return f"linux-source-{self.number}"

    def takes(self, version: tuple[int, int]) -> bool:
        """A later Linux may be tried as mainline, since that is how the series moves on."""
        return version >= self.version if self is MAINLINE else version == self.version


LTS = Base("6.12", (6, 12), None)
MAINLINE = Base("mainline", (7, 3), "trixie-backports")
ALL = (MAINLINE, LTS)


def chosen() -> Base:
    name = os.environ.get("LINUX") or LTS.name
    for base in ALL:
        if base.name == name:
            return base
    raise Failure(f"there is no LINUX={name}. Use {LTS.name} or {MAINLINE.name}.")
