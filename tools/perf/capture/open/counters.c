// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/open/attach.h"
#include "capture/open/descriptor.h"
#include "capture/open/fallbacks.h"
#include "host/proc_task.h"
#include "capture/open/refusal.h"
#include "event/tracing.h"

/* The kernel refuses a group whose values would not fit in this. */
#define READ_LIMIT 16384
#define THREAD_ATTEMPTS 3

struct opening {
	struct counters *counters;
	struct requests *requests;
	const struct target *target;
	bool per_cpu;
	bool *agreed; /* for each event: it has been opened, so its attr must stay as it is */
	bool found_gone; /* a thread had exited */
	int *fds; /* for each event, on the thread and CPU at hand */
};

static void set_start(const struct opening *opening, const struct event_request *request)
{
	struct perf_event_attr *attr = &request->event->attr;
	bool leads = request->event->leader == request->event->index;

	/* The members of a group follow their leader. */
	attr->disabled = leads;
	attr->enable_on_exec = leads && !request->standby && !opening->requests->deferred &&
			       target__is_command(opening->target);
	attr->inherit = !opening->target->no_inherit && !(attr->sample_type & PERF_SAMPLE_READ);
}

static int explain_filter(const struct requests *requests, const struct event_request *request,
			  int number, struct error *err)
{
	const struct event *event = request->event;
	const struct tracepoint *tracepoint =
		event->attr.type == PERF_TYPE_TRACEPOINT ?
			tracing__find(requests->events->tracing, event->attr.config) :
			NULL;
	struct out fields __cleanup(out__exit) = OUT_MEMORY;
	const struct tracepoint_field *field;

	error__system(err, number, "the kernel refuses the filter '%s' for %s", request->filter,
		      event->name);
	if (!tracepoint)
		return -1;
	for (size_t i = 0; (field = tracepoint__field_at(tracepoint, i)); i++)
		out__format(&fields, "%s%s", i ? ", " : "", tracepoint_field__name(field));
	return error__remedy(err, "Write FIELD OPERATOR VALUE, joined by && or ||. Its fields: %s.",
			     out__terminate(&fields));
}

static int open_descriptor(struct opening *opening, struct event_request *request, s32 tid, s32 cpu)
{
	struct event *event = request->event;
	int group = event->leader == event->index ? -1 : opening->fds[event->leader];
	const struct perf_event_attr wanted = event->attr;
	int fd;

	if (opening->agreed[event->index])
		return descriptor__open(&event->attr, tid, cpu, group);
	fd = fallbacks__open(request, tid, cpu, group);
	if (fd < 0 && group >= 0 && errno == EINVAL && request->weak_group) {
		event->attr = wanted;
		event->leader = event->index;
		set_start(opening, request);
		fd = fallbacks__open(request, tid, cpu, -1);
	}
	opening->agreed[event->index] = fd >= 0;
	return fd;
}

static bool belongs_on(const struct opening *opening, const struct event_request *request, s32 cpu)
{
	const struct event *event = request->event;

	return !request->unsupported && !request->tool &&
	       (event->leader == event->index || opening->fds[event->leader] >= 0) &&
	       (cpu < 0 || !request->cpus.count || id_list__has(&request->cpus, cpu));
}

static int open_counter(struct opening *opening, struct event_request *request, s32 tid, s32 cpu,
			struct error *err)
{
	bool is_offline = cpu >= 0 && !id_list__has(&opening->target->cpus, cpu);
	struct counter counter = {
		.cpu = cpu,
		.tid = tid,
		.event = request->event,
		.filter = request->filter,
		.standby = request->standby,
		.awaits_cpu = is_offline && tid < 0,
	};
	u32 index = request->event->index;

	opening->fds[index] = -1;
	if (!belongs_on(opening, request, cpu))
		return 0;
	if (is_offline && !opening->agreed[index])
		return 0;
	/* An offline CPU takes only the events of tasks, so one on our own holds the place. */
	counter.fd = open_descriptor(opening, request, counter.awaits_cpu ? 0 : tid, cpu);
	if (counter.fd < 0 && is_offline && errno != EMFILE)
		return 0;
	if (counter.fd < 0) {
		request->unsupported = request->optional && !opening->agreed[index] &&
				       refusal__is_unsupported(request, errno);
		return request->unsupported ? 0 : refusal__explain(request, tid, errno, err);
	}
	opening->fds[index] = counter.fd;
	vec__push(&opening->counters->list, counter);
	if (ioctl(counter.fd, PERF_EVENT_IOC_ID, &vec__last(&opening->counters->list)->id))
		return error__system(err, errno, "cannot get the ID of %s", request->event->name);
	if (request->filter && ioctl(counter.fd, PERF_EVENT_IOC_SET_FILTER, request->filter))
		return explain_filter(opening->requests, request, errno, err);
	return 0;
}

static int open_on_cpu(struct opening *opening, s32 tid, s32 cpu, struct error *err)
{
	vec__for_each(&opening->requests->list, request) {
		if (open_counter(opening, request, tid, cpu, err))
			return -1;
	}
	return 0;
}

static int open_task(struct opening *opening, s32 tid, struct error *err)
{
	if (tid >= 0 && !opening->per_cpu)
		return open_on_cpu(opening, tid, -1, err);
	vec__for_each(&opening->target->cpus, cpu) {
		if (open_on_cpu(opening, tid, *cpu, err))
			return -1;
	}
	vec__for_each(&opening->target->offline_cpus, cpu) {
		if (open_on_cpu(opening, tid, *cpu, err))
			return -1;
	}
	return 0;
}

/* Those of one thread, or all for -1. */
static void close_counters(struct counters *counters, s32 tid)
{
	size_t kept = 0;

	vec__for_each(&counters->list, counter) {
		if (tid < 0 || counter->tid == tid)
			close(counter->fd);
		else
			counters->list.items[kept++] = *counter;
	}
	counters->list.count = kept;
}

static void close_thread(void *context, s32 tid)
{
	close_counters(((struct opening *)context)->counters, tid);
}

static int open_thread(void *context, s32 tid, struct error *err)
{
	struct opening *opening = context;

	for (int attempt = 1; open_task(opening, tid, err); attempt++) {
		close_counters(opening->counters, tid);
		/* Without a descriptor to spare, /proc would show any thread as gone. */
		if (err->number == ESRCH || (err->number != EMFILE && !proc_task__is_alive(tid))) {
			opening->found_gone = true;
			break;
		}
		/* A thread that forks may swap its half-built group with its child's copy. */
		if (err->number != EINVAL || attempt == THREAD_ATTEMPTS)
			return -1;
	}
	return 0;
}

static int open_attached(struct opening *opening, struct notes *notes, struct error *err)
{
	const struct attach_ops ops = { open_thread, close_thread, opening };
	const struct target *target = opening->target;

	if (target->system_wide || target->cpu_list)
		notes__add(notes, "-p and -t override -a and -C.");
	if (attach__threads(target, &ops, notes, err))
		return -1;
	if (opening->counters->list.count || !opening->found_gone)
		return 0;
	return error__set(err, "cannot watch %s: it exited as we attached.",
			  target->pids ?: target->tids);
}

static void raise_descriptor_limit(struct counters *counters)
{
	struct rlimit limit;
	s64 ceiling;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	counters->old_limit = limit;
	/* This takes CAP_SYS_RESOURCE. */
	if (!file__read_number("/proc/sys/fs/nr_open", &ceiling) &&
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){ ceiling, ceiling }))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int compare_counters(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;

	return compare_u64(a->event->index, b->event->index) ?:
		       compare_u64(a->tid, b->tid)	     ?:
							       compare_u64(a->cpu, b->cpu);
}

static void name_user_only(const struct event_request *request)
{
	const char *old = request->event->name;
	bool joins = request->has_modifiers || text__ends_with(old, "/");
	char *name __autofree = xasprintf("%s%su", old, joins ? "" : ":");

	event__rename(request->event, name);
}

int counters__open(struct counters *counters, struct requests *requests,
		   const struct target *target, s32 command_pid, bool per_cpu, struct notes *notes,
		   struct error *err)
{
	size_t events = requests->events->list.count;
	bool *agreed __autofree = xcalloc(events + 1, sizeof(*agreed));
	int *fds __autofree = xcalloc(events + 1, sizeof(*fds));
	struct opening opening = { counters, requests, target, per_cpu, agreed, false, fds };

	*counters = (struct counters){};
	raise_descriptor_limit(counters);
	vec__for_each(&requests->list, request) {
		request->made_user_only = false;
		set_start(&opening, request);
	}
	if (target__is_attached(target) ?
		    open_attached(&opening, notes, err) :
		    open_task(&opening,
			      target__is_cpus(target) ? CGROUP_TID(target->cgroup_fd) : command_pid,
			      err)) {
		counters__close(counters);
		return -1;
	}
	vec__for_each(&requests->list, request) {
		if (request->made_user_only)
			name_user_only(request);
	}
	vec__sort(&counters->list, compare_counters);
	vec__for_each(&counters->list, counter)
		events__add_id(requests->events, counter->event, counter->id);
	return 0;
}

void counters__close(struct counters *counters)
{
	close_counters(counters, -1);
	vec__exit(&counters->list);
	if (counters->old_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &counters->old_limit);
	counters->old_limit = (struct rlimit){};
}

void counters__enable(struct counters *counters)
{
	/* Twice: a thread that is being cloned during the first pass copies the old state. */
	for (int pass = 0; pass < 2; pass++) {
		vec__for_each(&counters->list, counter) {
			const struct perf_event_attr *attr = &counter->event->attr;

			if (attr->disabled && !attr->enable_on_exec && !counter->standby &&
			    !counter->awaits_cpu)
				ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
		}
	}
	counters->are_enabled = true;
}

void counters__disable(struct counters *counters)
{
	vec__for_each(&counters->list, counter) {
		if (counter->event->attr.disabled)
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	}
}

static u64 take_if(struct cursor *cursor, u64 present)
{
	return present ? cursor__u64(cursor) : 0;
}

int counter__read(const struct counter *counter, struct count *count, struct error *err)
{
	const u64 format = counter->event->attr.read_format, grouped = format & PERF_FORMAT_GROUP;
	u8 bytes[READ_LIMIT];
	ssize_t size = read(counter->fd, bytes, sizeof(bytes));
	struct cursor cursor = cursor__over(bytes, size);
	u64 first;

	if (size < 0)
		return error__system(err, errno, "cannot read the count of %s",
				     counter->event->name);
	count->value += counter->earlier.value;
	count->enabled_ns += counter->earlier.enabled_ns;
	count->running_ns += counter->earlier.running_ns;
	count->lost += counter->earlier.lost;
	/* A pinned event that found no room on its PMU reads as empty, and so as never running. */
	first = cursor__u64(&cursor);
	count->enabled_ns += take_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	count->running_ns += take_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	for (u64 left = grouped ? first : 1; left && !cursor.overrun; left--) {
		u64 value = grouped ? cursor__u64(&cursor) : first;
		u64 id = take_if(&cursor, format & PERF_FORMAT_ID);
		u64 lost = take_if(&cursor, format & PERF_FORMAT_LOST);

		if (!grouped || counter__has_id(counter, id)) {
			count->value += value;
			count->lost += lost;
		}
	}
	return 0;
}

int counters__read(const struct counters *counters, const struct event *event, struct count *count,
		   struct error *err)
{
	*count = (struct count){};
	vec__for_each(&counters->list, counter) {
		if (counter->event == event && counter__read(counter, count, err))
			return -1;
	}
	return 0;
}

static int leader_fd(const struct counters *counters, const struct counter *member)
{
	vec__for_each(&counters->list, counter) {
		if (counter != member && counter->event->index == member->event->leader &&
		    counter->cpu == member->cpu && counter->tid == member->tid)
			return counter->fd;
	}
	return -1;
}

static int renew(const struct counters *counters, struct counter *counter)
{
	struct perf_event_attr attr = counter->event->attr;
	int fd __autoclose = -1;
	struct count earlier = {};
	struct error ignored;
	u64 id;

	attr.disabled |= counter->standby;
	fd = descriptor__open(&attr, counter->tid, counter->cpu, leader_fd(counters, counter));
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
	    (counter->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, counter->filter)))
		return -1;
	/* This fails for an event that only counts, which has no ring. */
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, counter->fd) && attr.sample_id_all)
		return -1;
	counter__read(counter, &earlier, &ignored);
	__atomic_store_n(&counter->renewed_ids[counter->renewals++ % RENEWED_IDS], id,
			 __ATOMIC_RELAXED);
	counter->earlier = earlier;
	counter->awaits_cpu = false;
	return dup3(fd, counter->fd, O_CLOEXEC) < 0 ? -1 : 0;
}

int counters__renew(struct counters *counters, s32 cpu)
{
	bool is_known = false, has_renewed = false;

	vec__for_each(&counters->list, counter) {
		is_known |= counter->cpu == cpu || counter->cpu < 0;
		if (counter->cpu != cpu || counter->tid >= 0)
			continue;
		if (renew(counters, counter))
			return -1;
		has_renewed = true;
	}
	vec__for_each(&counters->list, counter) {
		if (counter->cpu == cpu && counter->tid < 0 && counters->are_enabled &&
		    counter->event->attr.disabled && !counter->standby)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	errno = ENOENT;
	return is_known ? has_renewed : -1;
}
