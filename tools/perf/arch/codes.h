/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of errors and signals, which our three architectures number alike. */
#ifndef FAULTLINE_ARCH_CODES_H
#define FAULTLINE_ARCH_CODES_H

/* These return a name such as "ENOENT" or "INT", or NULL for a number that has no name. */
const char *errno__name(int number);
const char *signal__name(int number);

#endif /* FAULTLINE_ARCH_CODES_H */
