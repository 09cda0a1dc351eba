/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the file that a command names, and explains why it cannot be run. */
#ifndef FAULTLINE_HOST_PROGRAM_H
#define FAULTLINE_HOST_PROGRAM_H

#include "base/error.h"

/* Searches PATH as a shell does. The result is to be freed. */
char *program__find(const char *name, struct error *err);

/* Sets the error for an exec of @path that gave errno @number, with a shell's 126 or 127. */
int program__explain(const char *path, int number, struct error *err);

#endif /* FAULTLINE_HOST_PROGRAM_H */
