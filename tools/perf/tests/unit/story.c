// SPDX-License-Identifier: GPL-2.0-only
#include "story.h"

#include <unistd.h>

#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "unit.h"

#define MUST(condition) ck_assert_msg(condition, "%s", err.message)

void story__init(struct story *story)
{
	*story = (struct story){ .records = OUT_MEMORY, .stamp.time = NSEC_PER_SEC };
	recording__init(&story->recording);
	story->recording.arch = xstrdup("x86_64");
	notes__init(&story->notes, open_memstream(&story->said, &story->said_size));
}

void story__exit(struct story *story)
{
	resolver__delete(story->resolver);
	source__close(&story->source);
	fclose(story->notes.stream);
	free(story->said);
	notes__exit(&story->notes);
	out__exit(&story->records);
	recording__exit(&story->recording);
}

struct event *story__event(struct story *story, const char *name, struct perf_event_attr attr)
{
	struct events *events = &story->recording.events;
	struct event *event;
	struct error err;

	attr.size = sizeof(attr);
	attr.sample_id_all = 1;
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	event = events__add(events, &attr, name);
	events__add_id(events, event, 100 + event->index);
	MUST(!events__prepare(events, &err));
	story__use_event(story, event);
	return event;
}

void story__use_event(struct story *story, const struct event *event)
{
	story->stamp.event = event;
	story->stamp.id = event->ids.items[0];
}

void story__thread(struct story *story, s32 pid, s32 tid)
{
	story->stamp.pid = pid;
	story->stamp.tid = tid;
}

static const struct record *next_stamp(struct story *story)
{
	story->stamp.time += NSEC_PER_MSEC;
	return &story->stamp;
}

void story__comm(struct story *story, const char *name, bool exec)
{
	const struct comm_record comm = { story->stamp.pid, story->stamp.tid, exec, name };

	encode__comm(&story->records, next_stamp(story), &comm);
}

void story__map(struct story *story, u16 cpumode, const char *name, u64 start, u64 length, u32 prot)
{
	const struct mmap_record mmap = {
		.pid = story->stamp.pid,
		.tid = story->stamp.tid,
		.start = start,
		.length = length,
		.prot = prot,
		.name = name,
	};

	encode__mmap(&story->records, next_stamp(story), cpumode, &mmap);
}

void story__fork(struct story *story, s32 pid, s32 tid, u16 misc)
{
	const struct record *stamp = next_stamp(story);
	const struct task_record task = { pid, stamp->pid, tid, stamp->tid, stamp->time };

	encode__task(&story->records, stamp, PERF_RECORD_FORK, misc, &task);
}

void story__end_thread(struct story *story)
{
	const struct record *stamp = next_stamp(story);
	const struct task_record task = { stamp->pid, 1, stamp->tid, 1, stamp->time };

	encode__task(&story->records, stamp, PERF_RECORD_EXIT, 0, &task);
}

void story__sample(struct story *story, u16 cpumode, struct sample sample)
{
	sample.period = sample.period ?: 1;
	encode__sample(&story->records, next_stamp(story), cpumode, &sample);
}

void story__open(struct story *story)
{
	char folder[] = "/tmp/faultline-story-XXXXXX";
	char *path __autofree = xasprintf("%s/perf.data", mkdtemp(folder));
	struct error err;
	struct writer *writer = writer__new(path, &story->recording, 0, &err);

	MUST(writer && !writer__start(writer, &err));
	MUST(!writer__add(writer, story->records.bytes, story->records.size, &err));
	MUST(!writer__flush(writer, &err));
	writer__delete(writer);
	story->source = reader__open(path, &story->notes, &err);
	unlink(path);
	rmdir(folder);
	MUST(story->source);
	story->resolver = resolver__new(story->source, &story->options, &story->notes);
}

const struct item *story__next_sample(struct story *story)
{
	struct error err;
	int found;

	while ((found = resolver__next(story->resolver, &story->item, &err)) > 0) {
		if (story->item.record.header->type == PERF_RECORD_SAMPLE)
			return &story->item;
	}
	MUST(found == 0);
	return NULL;
}

const char *story__notes(struct story *story)
{
	fflush(story->notes.stream);
	return story->said;
}
