/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of the running kernel's functions.
 */
#ifndef PERF_CONTEXT_SYMBOLS_H
#define PERF_CONTEXT_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

/* Slow, so do it once for all tests. */
void load_kernel_symbols(void);

/* Without a suffix such as ".part.0". Empty if the address is not the kernel's. */
const char *kernel_function(uint64_t address);

bool has_kernel_function(const char *name);

#endif /* PERF_CONTEXT_SYMBOLS_H */
