/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest kernel's own counters, which no file shows. */
#ifndef STRESS_KERNEL_VARIABLE_H
#define STRESS_KERNEL_VARIABLE_H

/* A static key begins with its count of users. */
#define FAULT_KEY "perf_fault_tracing_key"
#define CONTEXT_KEY "perf_context_key"
#define SWTRACE_KEY "swtrace_key"

/* The int at this symbol. */
int kernel_variable(const char *name);

#endif /* STRESS_KERNEL_VARIABLE_H */
