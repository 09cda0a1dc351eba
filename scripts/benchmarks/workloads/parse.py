# SPDX-License-Identifier: GPL-2.0-only
"""Parses and prints Python's own library for four seconds."""

import ast
import itertools
import time
from pathlib import Path

for path in itertools.cycle(sorted(Path(ast.__file__).parent.glob("*.py"))):
    ast.unparse(ast.parse(path.read_bytes()))
    if time.process_time() > 4:
        break
