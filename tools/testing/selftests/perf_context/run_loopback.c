// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spend CPU time on loopback traffic, for a profiler to watch.
 */
#include <time.h>

#include "../perf_common/check.h"
#include "loopback.h"

int main(int argc, char **argv)
{
	clock_t start = clock();

	if (argc != 2 || atoi(argv[1]) <= 0) {
		fputs("usage: run_loopback MILLISECONDS\n", stderr);
		return 2;
	}
	while ((clock() - start) / (CLOCKS_PER_SEC / 1000) < atoi(argv[1]))
		send_some();
	return 0;
}
