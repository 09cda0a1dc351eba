// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/map_probe.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/text.h"
#include "host/proc_maps.h"
#include "event/encode.h"
#include "event/sample.h"

/* Reading maps holds up the process's mmap(), so the next look waits this many times as long. */
#define PAUSE_FACTOR 20
#define SHORTEST_PAUSE (5 * NSEC_PER_MSEC)

/* These are a process's mappings, at some moment between two times. */
struct snapshot {
	VEC(struct mmap_record) mappings;
	struct names names;
	u64 from, to;
	bool with_files; /* if not, it has only the anonymous data */
	bool compared; /* with what the records say, or found unfit for that */
};

struct map_probe {
	struct capture_hook hook;
	const struct event *owner;
	struct table snapshots; /* by pid */
	u64 next_look;
	bool has_lost; /* records of any kind of mapping may be missing */
};

static void snapshot__exit(struct snapshot *snapshot)
{
	vec__exit(&snapshot->mappings);
	names__exit(&snapshot->names);
}

static bool is_anonymous_data(const struct mmap_record *mmap)
{
	return mmap->prot != PROT_NONE && !(mmap->prot & PROT_EXEC) &&
	       (!strcmp(mmap->name, "//anon") || !strcmp(mmap->name, "[heap]") ||
		text__after(mmap->name, "[anon"));
}

static void keep_mapping(void *context, const struct mmap_record *mmap)
{
	struct snapshot *snapshot = context;

	if (!is_anonymous_data(mmap) && !(snapshot->with_files && mmap->inode))
		return;
	vec__push(&snapshot->mappings, *mmap);
	vec__last(&snapshot->mappings)->name = names__intern(&snapshot->names, mmap->name);
}

/* The records run a little behind the clock, so a snapshot is of their near future. */
static void take_snapshot(struct map_probe *probe, struct snapshot *snapshot, s32 pid, u64 now)
{
	snapshot__exit(snapshot);
	*snapshot = (struct snapshot){ .from = now, .with_files = probe->has_lost };
	snapshot->compared = proc_maps__read(pid, keep_mapping, snapshot);
	snapshot->to = clock__now(CLOCK_MONOTONIC);
	probe->next_look = snapshot->to + PAUSE_FACTOR * (snapshot->to - snapshot->from);
}

static void announce(const struct map_probe *probe, const struct record *record,
		     struct mmap_record mmap, struct out *out)
{
	struct record stamp = *record;

	stamp.event = probe->owner;
	stamp.id = probe->owner->ids.items[0];
	mmap.pid = record->pid;
	mmap.tid = record->tid;
	mmap.offset = mmap.inode ? mmap.offset : mmap.start;
	encode__mmap(out, &stamp, PERF_RECORD_MISC_USER, &mmap);
}

static bool is_known(const struct space *space, u64 address, const struct mmap_record *mmap)
{
	const struct mapping *mapping = space__find(space, address);

	if (!mapping || mapping->prot != mmap->prot)
		return false;
	return mmap->inode ? mapping->inode == mmap->inode : !strcmp(mapping->name, mmap->name);
}

static void announce_differences(const struct map_probe *probe, const struct snapshot *snapshot,
				 const struct record *record, const struct space *space,
				 struct out *out)
{
	vec__for_each(&snapshot->mappings, mmap) {
		if (!is_known(space, mmap->start, mmap) ||
		    !is_known(space, mmap->start + mmap->length - 1, mmap))
			announce(probe, record, *mmap, out);
	}
}

/* What is at an unknown address in a moment is the best evidence of what is there now. */
static void announce_gap(const struct map_probe *probe, const struct snapshot *snapshot,
			 const struct record *record, const struct space *space, u64 address,
			 struct out *out)
{
	size_t low = 0, high = snapshot->mappings.count;
	struct mmap_record mmap;
	u64 end;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(snapshot->mappings.items[middle].start <= address ? &low : &high) = middle;
	}
	if (low == high)
		return;
	mmap = snapshot->mappings.items[low];
	end = mmap.start + mmap.length;
	/* The heap's growth is always reported, so this is not that. */
	if (address < mmap.start || address >= end || !strcmp(mmap.name, "[heap]"))
		return;
	space__narrow_to_gap(space, address, &mmap.start, &end);
	mmap.offset += mmap.start - snapshot->mappings.items[low].start;
	mmap.length = end - mmap.start;
	announce(probe, record, mmap, out);
}

/* In our own events' samples the address follows the time, so the rest need not be decoded. */
static u64 traced_sample__address(const struct record *record)
{
	return *(const u64 *)((const u8 *)record->header + record->event->in_sample.time +
			      sizeof(u64));
}

/* This is done at a fault's end, when the address is known to have been mapped. */
static void inspect_fault(struct map_probe *probe, const struct record *record,
			  const struct thread *thread, struct out *out)
{
	struct snapshot *snapshot = table__get(&probe->snapshots, &(u64){ thread->pid }, NULL);
	u64 address = traced_sample__address(record);
	bool is_unknown;

	if (!snapshot->compared && snapshot->to && record->time > snapshot->to) {
		snapshot->compared = true;
		announce_differences(probe, snapshot, record, thread->space, out);
		if (out->size)
			return;
	}
	is_unknown = !space__find(thread->space, address);
	if (record->time > snapshot->to + (is_unknown ? 0 : SHORTEST_PAUSE)) {
		u64 now = clock__now(CLOCK_MONOTONIC);

		if (now >= probe->next_look)
			take_snapshot(probe, snapshot, thread->pid, now);
	}
	if (is_unknown && record->time <= snapshot->to)
		announce_gap(probe, snapshot, record, thread->space, address, out);
}

static bool ends_fault(const struct record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;

	return attr->config != PERF_COUNT_SW_PAGE_FAULTS &&
	       attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE;
}

static void inspect(struct capture_hook *hook, const struct record *record,
		    const struct thread *thread, struct out *out)
{
	struct map_probe *probe = container_of(hook, struct map_probe, hook);
	u32 type = record->header->type;
	struct snapshot *snapshot;
	u64 pid;

	if (type == PERF_RECORD_LOST && record->event == probe->owner)
		probe->has_lost = true;
	if (!thread)
		return;
	if (type == PERF_RECORD_SAMPLE) {
		if (ends_fault(record))
			inspect_fault(probe, record, thread, out);
		return;
	}
	pid = thread->pid;
	snapshot = table__find(&probe->snapshots, &pid);
	if (!snapshot)
		return;

	if (!snapshot->compared && record->time > snapshot->to && type != PERF_RECORD_MMAP2 &&
	    type != PERF_RECORD_COMM) {
		snapshot->compared = true;
		announce_differences(probe, snapshot, record, thread->space, out);
	}
	/* The records already say more than the snapshot can. */
	if (type == PERF_RECORD_MMAP2 && record->time >= snapshot->from)
		snapshot->compared = true;
	if ((type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC) ||
	    (type == PERF_RECORD_EXIT && thread->tid == thread->pid)) {
		snapshot__exit(snapshot);
		table__remove(&probe->snapshots, &pid);
	}
}

static void destroy(struct capture_hook *hook)
{
	struct map_probe *probe = container_of(hook, struct map_probe, hook);
	struct snapshot *snapshot;

	table__for_each(&probe->snapshots, snapshot)
		snapshot__exit(snapshot);
	table__exit(&probe->snapshots);
	free(probe);
}

struct capture_hook *map_probe__new(const struct event *owner)
{
	struct map_probe *probe = xcalloc(1, sizeof(*probe));

	probe->hook = (struct capture_hook){ .inspect = inspect, .destroy = destroy };
	probe->owner = owner;
	table__init(&probe->snapshots, sizeof(u64), sizeof(struct snapshot));
	return &probe->hook;
}
