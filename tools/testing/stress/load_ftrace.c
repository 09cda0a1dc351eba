// SPDX-License-Identifier: GPL-2.0-only
/* The fault tracepoints, through ftrace's main buffer. */
#include <fcntl.h>
#include <limits.h>

#include "load.h"
#include "support.h"
#include "tracepoints.h"

#define FILTERS 4

static void read_some_trace(void)
{
	int fd = must(open(TRACEFS "/trace_pipe", O_RDONLY | O_NONBLOCK));
	char text[1024];

	check(read(fd, text, sizeof(text)) >= 0 || errno == EAGAIN);
	close(fd);
}

void churn_ftrace(struct board *board)
{
	const struct tracepoint *tracepoint = any_tracepoint();
	char event[PATH_MAX];

	snprintf(event, sizeof(event), TRACEFS "/events/%s", tracepoint->name);
	/* Walking a user stack takes faults within the fault. */
	write_file(TRACEFS "/trace_options", one_in(4) ? "userstacktrace" : "nouserstacktrace");
	write_in(event, "enable", "1");
	for (int i = 0; i < FILTERS; i++) {
		write_in(event, "filter", tracepoint__any_filter(tracepoint));
		board__add(board, FTRACE_FILTERS, 1);
		nap(50);
		read_some_trace();
	}
	write_in(event, "enable", "0");
	write_in(event, "filter", "0");
}
