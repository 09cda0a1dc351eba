// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/cgroup_names.h"

#include "event/encode.h"
#include "host/cgroups.h"

struct cgroup_names {
	struct capture_hook hook;
	struct sample_cgroups (*read)(const struct event *event, struct cursor raw);
	struct table known; /* the IDs that the records have named, or that could not be found */
	const struct record *stamp;
	struct out *out;
};

static bool is_new(struct cgroup_names *names, u64 id)
{
	return id && !(*(u64 *)table__get(&names->known, &id, NULL))++;
}

static void name_if_new(void *context, u64 id, const char *path)
{
	struct cgroup_names *names = context;

	if (is_new(names, id))
		encode__cgroup(names->out, names->stamp, id, path);
}

static void name(struct cgroup_names *names, u64 id)
{
	if (id && !table__find(&names->known, &id))
		cgroups__visit(name_if_new, names);
	is_new(names, id);
}

static void inspect(struct capture_hook *hook, const struct record *record,
		    const struct thread *thread __maybe_unused, struct out *out)
{
	struct cgroup_names *names = container_of(hook, struct cgroup_names, hook);
	struct sample_cgroups cgroups;
	struct sample sample;
	struct cursor body;

	if (record->header->type == PERF_RECORD_CGROUP) {
		body = record__body(record);
		is_new(names, cursor__u64(&body));
	}
	if (record->header->type != PERF_RECORD_SAMPLE ||
	    !(record->event->attr.sample_type & PERF_SAMPLE_RAW) ||
	    !sample__decode(&sample, record))
		return;
	cgroups = names->read(record->event, cursor__over(sample.raw, sample.raw_size));
	names->stamp = record;
	names->out = out;
	name(names, cgroups.own);
	name(names, cgroups.limiting);
}

static void destroy(struct capture_hook *hook)
{
	struct cgroup_names *names = container_of(hook, struct cgroup_names, hook);

	table__exit(&names->known);
	free(names);
}

struct capture_hook *cgroup_names__new(struct sample_cgroups (*read)(const struct event *event,
								     struct cursor raw))
{
	struct cgroup_names *names = xcalloc(1, sizeof(*names));

	names->hook = (struct capture_hook){ .inspect = inspect, .destroy = destroy };
	names->read = read;
	table__init(&names->known, sizeof(u64), sizeof(u64));
	return &names->hook;
}
