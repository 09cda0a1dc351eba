// SPDX-License-Identifier: GPL-2.0-only
#include "event/record.h"

#include <string.h>
#include <sys/mman.h>

#define HEADER_SIZE sizeof(struct perf_event_header)

static const char *const type_names[RECORD_TYPE_COUNT] = {
	[PERF_RECORD_MMAP] = "MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
	[RECORD_ATTR] = "ATTR",
	"EVENT_TYPE",
	"TRACING_DATA",
	"BUILD_ID",
	"FINISHED_ROUND",
	"ID_INDEX",
	"AUXTRACE_INFO",
	"AUXTRACE",
	"AUXTRACE_ERROR",
	"THREAD_MAP",
	"CPU_MAP",
	"STAT_CONFIG",
	"STAT",
	"STAT_ROUND",
	"EVENT_UPDATE",
	"TIME_CONV",
	"FEATURE",
	"COMPRESSED",
	"FINISHED_INIT",
	"COMPRESSED2",
};

const char *record__type_name(u32 type)
{
	return type < ARRAY_SIZE(type_names) ? type_names[type] : NULL;
}

/* Returns a field of a stamp_layout, which must lie in the record. */
static inline const u8 *stamp_field(const struct perf_event_header *header, bool is_sample,
				    u8 place)
{
	return (const u8 *)header + (is_sample ? place : header->size - place);
}

static inline u64 stamp_word(const struct perf_event_header *header, bool is_sample, u8 place)
{
	u64 word = 0;

	if (place)
		memcpy(&word, stamp_field(header, is_sample, place), sizeof(word));
	return word;
}

static inline const struct stamp_layout *layout_of(const struct event *event, bool is_sample)
{
	return is_sample ? &event->in_sample : &event->in_trailer;
}

static __always_inline bool identify(struct record *record, const struct perf_event_header *header,
				     bool is_sample, const struct events *events)
{
	const struct stamp_layout *layout;
	const struct event *event;

	*record = (struct record){ .header = header, .pid = -1, .tid = -1, .cpu = -1 };
	if (header->size < HEADER_SIZE)
		return false;
	if (header->type >= RECORD_FIRST_USER_TYPE || !events->list.count)
		return !is_sample;

	/* Every event has its ID in one place. Made-up records have ID 0 and the first's layout. */
	event = events->list.items[0];
	layout = layout_of(event, is_sample);
	if (header->size >= layout->id + (is_sample ? sizeof(u64) : 0))
		record->id = stamp_word(header, is_sample, layout->id);
	if (record->id && events->list.count > 1 + events->synthesized) {
		const struct event *owner = events__by_id(events, record->id);

		if (owner)
			event = owner;
		else if (is_sample)
			return false;
	}
	layout = layout_of(event, is_sample);
	if (header->size < layout->size)
		return false;

	record->event = event;
	record->time = stamp_word(header, is_sample, layout->time);
	if (layout->tid) {
		memcpy(&record->pid, stamp_field(header, is_sample, layout->tid), sizeof(u32));
		memcpy(&record->tid, stamp_field(header, is_sample, layout->tid) + sizeof(u32),
		       sizeof(u32));
	}
	if (layout->cpu)
		memcpy(&record->cpu, stamp_field(header, is_sample, layout->cpu), sizeof(u32));
	return true;
}

bool record__identify(struct record *record, const struct perf_event_header *header,
		      const struct events *events)
{
	/* Nearly all records are samples, so they get code of their own. */
	if (header->type == PERF_RECORD_SAMPLE)
		return identify(record, header, true, events);
	return identify(record, header, false, events);
}

struct cursor record__body(const struct record *record)
{
	size_t around = HEADER_SIZE;

	if (record->event && record->header->type != PERF_RECORD_SAMPLE)
		around = record->event->in_trailer.size;
	return cursor__over(record->header + 1, record->header->size - around);
}

/* Includes the sample_id, since some writers make up records that lack it. */
static struct cursor after_header(const struct record *record)
{
	return cursor__over(record->header + 1, record->header->size - HEADER_SIZE);
}

static void read_file_identity(struct cursor *body, u16 misc, struct mmap_record *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		struct cursor bytes;

		mmap->build_id.size = min_u64(cursor__u8(body), BUILD_ID_MAX);
		cursor__take(body, 3);
		bytes = cursor__split(body, BUILD_ID_MAX);
		cursor__copy(&bytes, mmap->build_id.bytes, mmap->build_id.size);
		return;
	}
	mmap->major = cursor__u32(body);
	mmap->minor = cursor__u32(body);
	mmap->inode = cursor__u64(body);
	mmap->generation = cursor__u64(body);
}

bool record__mmap(const struct record *record, struct mmap_record *mmap)
{
	struct cursor body = after_header(record);
	u16 misc = record->header->misc;

	*mmap = (struct mmap_record){};
	mmap->pid = cursor__u32(&body);
	mmap->tid = cursor__u32(&body);
	mmap->start = cursor__u64(&body);
	mmap->length = cursor__u64(&body);
	mmap->offset = cursor__u64(&body);
	if (record->header->type == PERF_RECORD_MMAP2) {
		read_file_identity(&body, misc, mmap);
		mmap->prot = cursor__u32(&body);
		mmap->flags = cursor__u32(&body);
	} else {
		mmap->prot = misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC;
	}
	mmap->name = cursor__string(&body);
	return !body.overrun;
}

bool record__comm(const struct record *record, struct comm_record *comm)
{
	struct cursor body = after_header(record);

	comm->pid = cursor__u32(&body);
	comm->tid = cursor__u32(&body);
	comm->exec = record->header->misc & PERF_RECORD_MISC_COMM_EXEC;
	comm->name = cursor__string(&body);
	return !body.overrun;
}

bool record__task(const struct record *record, struct task_record *task)
{
	struct cursor body = after_header(record);

	task->pid = cursor__u32(&body);
	task->ppid = cursor__u32(&body);
	task->tid = cursor__u32(&body);
	task->ptid = cursor__u32(&body);
	task->time = cursor__u64(&body);
	return !body.overrun;
}

bool record__lost(const struct record *record, struct lost_record *lost)
{
	struct cursor body = after_header(record);

	lost->id = record->header->type == PERF_RECORD_LOST ? cursor__u64(&body) : record->id;
	lost->count = cursor__u64(&body);
	return !body.overrun;
}

bool record__switch(const struct record *record, struct switch_record *change)
{
	struct cursor body = record__body(record);

	change->out = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	change->preempted = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	change->other_pid = change->other_tid = -1;
	if (record->header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		change->other_pid = cursor__u32(&body);
		change->other_tid = cursor__u32(&body);
	}
	return !body.overrun;
}
