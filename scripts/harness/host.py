# SPDX-License-Identifier: GPL-2.0-only
"""Running programs on the host, and reporting what goes wrong."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

CHECKOUT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """An error whose message names the cause and the remedy."""


def say(message: str) -> None:
    """Report progress. Standard output is kept for results."""
    print(message, file=sys.stderr, flush=True)


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])


def run(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    keep_fds: Sequence[int] = (),
    merge_stderr: bool = False,
) -> str:
    """Return the command's output, or fail with it."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env=env,
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            pass_fds=keep_fds,
            check=False,
        )
    except FileNotFoundError as error:
        raise Failure(
            f"cannot run {words[0]}: it is not installed. Run `scripts/install-packages kernel`."
        ) from error
    if done.returncode:
        output = (done.stdout + (done.stderr or b"")).decode(errors="replace")
        raise Failure(f"`{shlex.join(words)}` failed:\n{tail(output)}")
    return done.stdout.decode(errors="replace")


def main(body: Callable[[], int], failure_status: int = 1) -> NoReturn:
    """Run a script, unwinding on a signal so that guests and temporary files go too."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        sys.exit(body())
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except (Failure, OSError) as error:
        say(f"{Path(sys.argv[0]).name}: {error}")
        sys.exit(failure_status)
