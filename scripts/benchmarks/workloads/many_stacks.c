// SPDX-License-Identifier: GPL-2.0-only
/* many_stacks N: takes N faults at random places, each with a call stack of its own. */
#include <stdlib.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))
#define PAGE 4096
#define DEPTH 5
#define PAGES 4096

typedef void step_t(char *page, unsigned int path, int depth);
static step_t *const steps[16];

FRAME static void store(char *page)
{
	*(volatile char *)page = 1;
}

#define STEP(name)                                                       \
	FRAME static void name(char *page, unsigned int path, int depth) \
	{                                                                \
		if (depth)                                               \
			steps[path % 16](page, path / 16, depth - 1);    \
		else                                                     \
			store(page);                                     \
		__asm__ volatile("" ::"r"(#name));                       \
	}

/* clang-format off */
STEP(a) STEP(b) STEP(c) STEP(d) STEP(e) STEP(f) STEP(g) STEP(h)
STEP(i) STEP(j) STEP(k) STEP(l) STEP(m) STEP(n) STEP(o) STEP(p)

static step_t *const steps[16] = { a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p };
/* clang-format on */

int main(int argc, char **argv)
{
	size_t size = (size_t)PAGES * PAGE;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (unsigned long fault = 0; fault < count; fault++) {
		if (fault % PAGES == 0)
			madvise(memory, size, MADV_DONTNEED);
		a(memory + fault * 1237 % PAGES * PAGE, fault, DEPTH);
	}
	return 0;
}
