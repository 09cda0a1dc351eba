// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/descriptor.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/open/overflow.h"
#include "capture/open/refusal.h"

int descriptor__open(struct perf_event_attr *attr, s32 tid, s32 cpu, int group)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

static bool drop_privilege(struct event_request *request)
{
	struct perf_event_attr *attr = &request->event->attr;

	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		request->made_user_only = true;
		return true;
	}
	if (attr->exclude_kernel && attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	    !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	return false;
}

/* The newest first, so that a kernel keeps all that it knows. */
static bool drop_feature(struct perf_event_attr *attr)
{
	const u64 page_sizes = PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

	if (attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~PERF_FORMAT_LOST;
	else if (attr->build_id)
		attr->build_id = 0;
	else if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	else if (attr->sample_type & page_sizes)
		attr->sample_type &= ~page_sizes;
	else
		return false;
	return true;
}

static bool use_cpu_clock(struct event_request *request)
{
	struct event *event = request->event;
	char *name __autofree = NULL;

	if (!request->or_cpu_clock || event->attr.type == PERF_TYPE_SOFTWARE)
		return false;
	name = xasprintf("cpu-clock%s", strchrnul(event->name, ':'));
	event__rename(event, name);
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
	request->made_cpu_clock = true;
	return true;
}

/* Changes the attr so that it may avoid errno @number. False if nothing is left to give up. */
static bool settle_for_less(struct event_request *request, int number)
{
	struct perf_event_attr *attr = &request->event->attr;

	if (number == EACCES || number == EPERM)
		return drop_privilege(request);
	if (number != EINVAL && number != EOPNOTSUPP)
		return refusal__is_unsupported(request, number) && use_cpu_clock(request);
	if (request->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	/* Some PMUs can exclude nothing, and leaving out guests is only a default. */
	if (attr->exclude_guest && attr->type >= PERF_TYPE_MAX) {
		attr->exclude_guest = 0;
		return true;
	}
	return number == EINVAL ? drop_feature(attr) : use_cpu_clock(request);
}

int descriptor__negotiate(struct event_request *request, s32 tid, s32 cpu, int group)
{
	int fd;

	if (request->or_cpu_clock && overflow__is_missing(&request->event->attr))
		use_cpu_clock(request);
	do {
		fd = descriptor__open(&request->event->attr, tid, cpu, group);
	} while (fd < 0 && settle_for_less(request, errno));
	return fd;
}
