/* SPDX-License-Identifier: GPL-2.0-only */
/* The size of the rings, for every command that samples. */
#ifndef FAULTLINE_CLI_RING_OPTIONS_H
#define FAULTLINE_CLI_RING_OPTIONS_H

#include "cli/options.h"

/* A number of pages, or of bytes with B, K, M or G. As in perf, it is rounded up to a power of two. */
int ring_options__parse_pages(void *pages, const char *value, struct error *err);

#define OPT_RING_PAGES(pages)                       \
	OPT_CALL('m', "mmap-pages", pages, "PAGES", \
		 "each CPU's buffer, in pages or with K, M or G", ring_options__parse_pages)

#endif /* FAULTLINE_CLI_RING_OPTIONS_H */
