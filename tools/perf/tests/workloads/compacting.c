// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes huge-page faults that must compact. It needs root, and is for the guest alone: it leaves
 * NUMA node 1 without a free huge page for a while.
 */
#include <err.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIB (1024UL * 1024)
#define PAGE 4096UL
#define HUGE_PAGE (2 * MIB)
#define NODE 1
#define POOL "/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages"

static char *map(size_t size, int advice)
{
	char *memory = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	unsigned long nodes = 1UL << NODE;

	if (memory == MAP_FAILED)
		err(1, "mmap");
	memory += -(size_t)memory % HUGE_PAGE;
	if (madvise(memory, size, advice) ||
	    syscall(SYS_mbind, memory, size, MPOL_BIND, &nodes, 8, 0))
		err(1, "madvise or mbind");
	return memory;
}

static __attribute__((noinline)) void stall(volatile char *memory, size_t size, size_t step)
{
	for (size_t offset = 0; offset < size; offset += step)
		memory[offset] = 1;
}

static void reserve_huge_pages(int count)
{
	FILE *pool = fopen(POOL, "w");

	if (!pool || fprintf(pool, "%d\n", count) < 0 || fclose(pool))
		err(1, POOL);
}

/* After its failures to fill the pool, the kernel skips up to 64 attempts to compact. */
int main(void)
{
	const size_t small_size = 12 * MIB, huge_size = 100 * HUGE_PAGE, piece = 16 * PAGE;
	char *small = map(small_size, MADV_NOHUGEPAGE);

	if (madvise(small, small_size, MADV_POPULATE_WRITE))
		err(1, "madvise");
	reserve_huge_pages(1000);
	for (size_t offset = 0; offset < small_size; offset += piece)
		madvise(small + offset, piece - PAGE, MADV_DONTNEED);
	stall(map(huge_size, MADV_HUGEPAGE), huge_size, HUGE_PAGE);
	reserve_huge_pages(0);
	return 0;
}
