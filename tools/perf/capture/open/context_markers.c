// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/context_markers.h"

#include <unistd.h>

#include "capture/open/descriptor.h"
#include "event/context.h"

static void ask(struct perf_event_attr *attr)
{
	u64 flags = attr__flags(attr) | ATTR_CALLCHAIN_CONTEXTS;

	memcpy((u8 *)attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

bool context_markers__are_present(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd;

	ask(&attr);
	fd = descriptor__open(&attr, 0, -1, -1);
	return fd >= 0 && !close(fd);
}

void context_markers__request(struct recording *recording, struct notes *notes)
{
	bool marked = context_markers__are_present();

	recording__set_fact(recording, FACT_CONTEXT_MARKERS, marked);
	if (!marked) {
		notes__add(
			notes,
			"this kernel lacks the Faultline series and marks no contexts. They will be inferred from its entry symbols.");
		return;
	}
	vec__for_each(&recording->events.list, event) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			ask(&(*event)->attr);
	}
}
