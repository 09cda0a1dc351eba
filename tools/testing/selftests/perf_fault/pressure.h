/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Ways to make the machine or a process short of something. What they change
 * outside the process is undone when it exits.
 */
#ifndef PERF_FAULT_PRESSURE_H
#define PERF_FAULT_PRESSURE_H

#include <sys/types.h>

#include "arena.h"

/* Write a formatted value to a file of /proc, /sys or a cgroup. */
bool try_setting(const char *path, const char *format, ...);
void change_setting_until_exit(const char *path, const char *value);

/* Grow the hugetlb pool until about @spare bytes of memory are available. */
void take_available_memory_except(size_t spare);

/* Move this process into a new cgroup, and return that one's ID. */
uint64_t enter_new_cgroup(void);

/* Set one of that cgroup's files to what it now uses, plus @more bytes. */
void limit_own_cgroup(const char *file, size_t more);

/* Let that cgroup write only @bytes a second to swap. $PERF_FAULT_SWAP_DISK names the disk. */
void ration_swap_disk(size_t bytes);

/* Start a thread that keeps changing the protection of @arena, and return its ID. */
pid_t keep_mmap_lock_busy(const struct arena *arena);

#endif /* PERF_FAULT_PRESSURE_H */
