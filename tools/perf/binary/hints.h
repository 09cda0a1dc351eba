/* SPDX-License-Identifier: GPL-2.0-only */
/* These say what would give names to code that has none. Each adds one line to @out, or nothing. */
#ifndef FAULTLINE_BINARY_HINTS_H
#define FAULTLINE_BINARY_HINTS_H

#include "base/out.h"
#include "binary/binary.h"

/* For JIT code, or for a file that has no symbol table. */
void hints__for_unnamed(struct out *out, struct binary *binary);

/* For a Python interpreter that has not told which Python functions it runs. */
void hints__for_python(struct out *out, const struct binary *binary);

/* Returns true for the program or the library that holds CPython's interpreter. */
bool binary__is_python(const struct binary *binary);

/* Python's own functions have names that start so. */
#define PYTHON_FUNCTION_PREFIX "py::"

#endif /* FAULTLINE_BINARY_HINTS_H */
