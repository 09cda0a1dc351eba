# SPDX-License-Identifier: GPL-2.0-only
"""Prints each result as it comes, against its target."""


class Table:
    def __init__(self) -> None:
        self.met = 0
        self.missed = 0

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def row(self, name: str, text: str) -> None:
        print(f"  {name:<24}{text}", flush=True)

    def target(self, name: str, result: str, target: str, met: bool) -> None:
        self.met += met
        self.missed += not met
        self.row(f"=> {name}", f"{result:<28}{'met' if met else 'MISSED':<8}{target}")

    def at_least(self, name: str, ratio: float, least: float) -> None:
        self.target(name, f"{ratio:.1f}x", f"at least {least:g}x", ratio >= least)

    def at_most(self, name: str, ratio: float, most: float) -> None:
        self.target(name, f"{ratio:.2f}x", f"at most {most:g}x", ratio <= most)
