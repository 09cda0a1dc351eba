// SPDX-License-Identifier: GPL-2.0-only
/* Waits for a line or the end of its input, and calls chain.c, built as a library. */
#include <unistd.h>

void outer(void);

int main(void)
{
	char line;

	if (write(1, "\n", 1) != 1 || read(0, &line, 1) < 0)
		return 1;
	outer();
	return 0;
}
