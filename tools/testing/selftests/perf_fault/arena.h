/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An arena is a row of evenly spaced places to fault on. These functions put
 * its pages into the state that gives a fault a particular cause.
 */
#ifndef PERF_FAULT_ARENA_H
#define PERF_FAULT_ARENA_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arena {
	char *base;
	size_t stride;
	size_t count;
	int fd; /* the mapped file, if any */
};

#define arena__at(arena, i) ((arena)->base + (i) * (arena)->stride)

/* Macros, so that the fault is the caller's. */
#define load(address) ((void)__atomic_load_n((char *)(address), __ATOMIC_RELAXED))
#define store(address) __atomic_store_n((char *)(address), 1, __ATOMIC_RELAXED)

/* Make @access, and go on after it if a signal given to abandon_access_on() arrives. */
#define ABANDONED(access) (sigsetjmp(after_access, 1) ? (void)0 : (access))

extern sigjmp_buf after_access;

void abandon_access_on(int number);

size_t page_size(void);
size_t huge_page_size(void);
uint64_t now_ns(void);

/* Each of these sets up an arena of which only the count is given. */
void arena__map(struct arena *arena, int flags);
void arena__map_thp(struct arena *arena, int flags);
void arena__map_hugetlb(struct arena *arena, int flags);
void arena__map_file(struct arena *arena, int fd, int flags);

/* An unnamed file on a disk, written and synced. $PERF_FAULT_DIR says where. */
int disk_file(size_t size);

size_t arena__size(const struct arena *arena);
bool arena__contains(const struct arena *arena, uint64_t address);
void arena__advise(const struct arena *arena, int advice);

/* Keep every other page, as a mapping of its own, which defeats fault-around. */
void arena__isolate_pages(struct arena *arena);

/* Fork a child, which either shares the pages until we exit or exits at once. */
void share_with_child(bool keep);

void arena__evict_file(const struct arena *arena);

/* Unmap the pages to the swap cache, or all the way to disk. */
void arena__swap_out(const struct arena *arena, bool to_disk);

/* Wait for NUMA balancing to mark the pages. That uses up the last one. */
void arena__await_numa_scan(struct arena *arena);

/* Stay on one CPU, and keep NUMA balancing away from memory that does not ask for it. */
void settle_task(void);

/* Map our code and some stack now, so that the next function takes no fault for them. */
void prefault_self(void);

#endif /* PERF_FAULT_ARENA_H */
