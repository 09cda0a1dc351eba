// SPDX-License-Identifier: GPL-2.0-only
/*
 * Touches a known number of new pages at each place in a small call tree, so that a recording of
 * page faults has exact counts.
 *
 *   main -> left -> touch                         410
 *   main -> left -> shared -> touch               230
 *   main -> right -> shared -> touch              170
 *   main -> right -> recurse x 3 -> touch          95
 *   main -> right -> folded, which is inlined      57
 *   main -> rare -> touch                           3
 *   helper -> shared -> touch, in a named thread  131
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGES 2048
#define KEPT __attribute__((noinline))

static char *next_page;
static long page_size;
static volatile char ledger[1 << 20]; /* main touches it once, in the middle */

static KEPT void touch(int pages)
{
	for (; pages; pages--, next_page += page_size)
		*(volatile char *)next_page = 1;
}

static KEPT void shared(int pages)
{
	touch(pages);
}

static KEPT void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		touch(95);
}

static inline __attribute__((always_inline)) void folded(int pages)
{
	for (; pages; pages--, next_page += page_size)
		*(volatile char *)next_page = 2;
}

static KEPT void left(void)
{
	touch(410);
	shared(230);
}

static KEPT void right(void)
{
	shared(170);
	recurse(3);
	folded(57);
}

static KEPT void rare(void)
{
	touch(3);
}

static KEPT void *helper(void *unused)
{
	prctl(PR_SET_NAME, "helper");
	shared(131);
	return unused;
}

int main(void)
{
	pthread_t thread;

	page_size = sysconf(_SC_PAGESIZE);
	next_page = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (next_page == MAP_FAILED)
		return EXIT_FAILURE;
	madvise(next_page, PAGES * page_size, MADV_NOHUGEPAGE);
	ledger[sizeof(ledger) / 2] = 1;
	left();
	right();
	rare();
	return pthread_create(&thread, NULL, helper, NULL) || pthread_join(thread, NULL);
}
