/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The selftests' support code, and small helpers beside it. As there, whatever
 * goes wrong ends the process with a message.
 */
#ifndef STRESS_SUPPORT_H
#define STRESS_SUPPORT_H

#include <unistd.h>

#include "../selftests/perf_context/sampler.h"
#include "../selftests/perf_fault/arena.h"
#include "../selftests/perf_common/check.h"

#define CGROUPS "/sys/fs/cgroup"
#define TRACEFS "/sys/kernel/tracing"

/* As many as a guest has. */
#define CPUS 2

#define any_of(array) ((array)[below(COUNT_OF(array))])

/* A random number from 0 to @limit - 1. */
unsigned int below(unsigned int limit);
bool one_in(unsigned int n);

/* Sleeps for a random time of up to @limit_ms. */
void nap(unsigned int limit_ms);

/* fork(), with random numbers of its own for the child. */
pid_t fork_anew(void);

/* Waits for the child, and returns its status. */
int status_of(pid_t child);

/* The number after @label at the start of a line. */
uint64_t read_field(const char *path, const char *label);

void write_in(const char *folder, const char *file, const char *text);

/* Writes to each page. */
void touch(const struct arena *arena);

/* Takes a first-touch fault on each of @count pages, and unmaps them. */
void take_faults(size_t count);

#endif /* STRESS_SUPPORT_H */
