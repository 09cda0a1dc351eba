// SPDX-License-Identifier: GPL-2.0-only
/* main calls outer, middle and leaf, which faults. With an argument it first waits for a line. */
#include <unistd.h>

#include "touch.h"

void outer(void);

#ifdef FAR_LEAF
char large_bss[64 << 20];
__attribute__((section(".far")))
#endif
static FRAME void
leaf(char *pages)
{
	TOUCH(pages);
}

static FRAME void middle(char *pages)
{
	leaf(pages);
	STAY();
}

FRAME void outer(void)
{
	middle(fresh_pages());
	STAY();
}

int main(int argc, char **argv UNUSED)
{
	char line;

	if (argc > 1 && (write(1, "\n", 1) != 1 || read(0, &line, 1) != 1))
		return 1;
	outer();
	return 0;
}
