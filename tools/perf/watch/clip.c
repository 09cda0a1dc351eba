// SPDX-License-Identifier: GPL-2.0-only
#include "watch/clip.h"

#include <stdio.h>

#include "base/text.h"
#include "binary/collector.h"
#include "binary/mapped.h"
#include "perfdata/writer.h"
#include "watch/describe.h"

static const struct perf_event_header finished_round __attribute__((aligned(8))) = {
	.type = PERF_RECORD_FINISHED_ROUND,
	.size = sizeof(finished_round),
};

/* The records are in order, so a reader need hold no more than this before it may use them. */
#define ROUND_SIZE MIB

struct clip {
	struct clip_plan plan;
	struct recording recording; /* it has its own facts and binaries, and borrows all else */
	struct writer *writer;
	u64 start, size, round_end;
	bool is_full;
	struct error failure;
};

static void append(void *context, const void *records, size_t size)
{
	struct clip *clip = context;

	clip->is_full |= clip->size + size > clip->plan.most_bytes;
	if (clip->is_full || !size)
		return;
	clip->size += size;
	clip->is_full = writer__add(clip->writer, records, size, &clip->failure);
	if (clip->is_full || clip->size - clip->round_end < ROUND_SIZE)
		return;
	clip->round_end = clip->size;
	clip->is_full =
		writer__add(clip->writer, &finished_round, sizeof(finished_round), &clip->failure);
}

static void take_lists(struct recording *to, const struct recording *from)
{
	to->facts = from->facts;
	to->fact_keys = from->fact_keys;
	to->binaries = from->binaries;
	to->binary_keys = from->binary_keys;
	to->binary_paths = from->binary_paths;
	to->binary_fingerprints = from->binary_fingerprints;
}

/* The names of the kernel and of the vdso are found by their build IDs, on a later boot too. */
static void identify_kernel(struct clip *clip)
{
	struct collector *collector = collector__new(&clip->recording, false, clip->plan.notes);

	collector__add(collector, &(struct mmap_record){ .name = KERNEL_NAME },
		       PERF_RECORD_MISC_KERNEL, 0);
	collector__add(collector, &(struct mmap_record){ .name = VDSO_NAME }, PERF_RECORD_MISC_USER,
		       0);
	collector__delete(collector);
}

/* A count holds its value at the start until the clip is finished. */
static void note_counts(struct clip *clip)
{
	vec__for_each(&clip->plan.recording->facts, fact) {
		if (history__is_count(fact->name))
			recording__set_fact(
				&clip->recording, fact->name,
				history__count_at(clip->plan.history, fact->name, clip->start));
	}
}

struct clip *clip__new(const struct clip_plan *plan, struct error *err)
{
	struct out description __cleanup(out__exit) = OUT_MEMORY;
	struct recording empty __cleanup(recording__exit);
	struct clip *clip = xcalloc(1, sizeof(*clip));

	recording__init(&empty);
	clip->plan = *plan;
	clip->start = plan->present ? plan->now : history__start(plan->history);
	clip->recording = *plan->recording;
	take_lists(&clip->recording, &empty);
	recording__set_fact(&clip->recording, FACT_UNFINISHED, 1);
	note_counts(clip);
	clip->writer = writer__new(plan->path, &clip->recording, 0, err);
	if (!clip->writer || writer__start(clip->writer, err)) {
		clip__delete(clip);
		return NULL;
	}
	machine__describe(plan->present ?: history__machine(plan->history),
			  &plan->recording->events, &description);
	clip->plan.most_bytes =
		max_u64(plan->most_bytes, description.size + history__size(plan->history));
	append(clip, description.bytes, description.size);
	if (plan->present)
		recording__set_fact(&clip->recording, FACT_QUICK_SAMPLES, 1);
	else
		history__replay(plan->history, append, clip);
	return clip;
}

void clip__delete(struct clip *clip)
{
	struct recording own __cleanup(recording__exit);

	recording__init(&own);
	if (!clip)
		return;
	if (clip->writer)
		writer__delete(clip->writer);
	take_lists(&own, &clip->recording);
	free(clip);
}

void clip__add(struct clip *clip, const struct record *record)
{
	append(clip, record->header, record->header->size);
}

u64 clip__start(const struct clip *clip)
{
	return clip->start;
}

bool clip__is_full(const struct clip *clip)
{
	return clip->is_full;
}

/* A program that began before the clip is one that was there from its start, at time 0. */
static void copy_program_fact(struct clip *clip, const struct recorded_fact *fact)
{
	char *renamed __autofree = NULL;
	char word[32];
	u64 since;
	s32 pid;

	if (sscanf(fact->name, "program %d@%llu %31s", &pid, &since, word) != 3)
		return;
	renamed = xasprintf(FACT_OF_PROGRAM, pid, since, word);
	recording__set_fact(&clip->recording, renamed, fact->value);
	if (since > clip->start)
		return;
	free(renamed);
	renamed = xasprintf(FACT_OF_PROGRAM, pid, 0ULL, word);
	recording__set_fact(&clip->recording, renamed, fact->value);
}

/* The facts that are left out count or time the whole run. */
static void copy_facts(struct clip *clip, u64 now)
{
	vec__for_each(&clip->plan.recording->facts, fact) {
		const char *name = fact->name;
		u64 earlier = 0;

		if (history__is_count(name)) {
			recording__fact(&clip->recording, name, &earlier);
			recording__set_fact(&clip->recording, name, excess(fact->value, earlier));
		} else if (text__after(name, "program ")) {
			copy_program_fact(clip, fact);
		} else if (!strcmp(name, FACT_PAGE_SIZE) || !strcmp(name, FACT_THRESHOLD) ||
			   !strcmp(name, FACT_UNWATCHED_CPUS) || text__after(name, FACT_LACKS) ||
			   text__after(name, "in_memory ")) {
			recording__set_fact(&clip->recording, name, fact->value);
		}
	}
	recording__set_fact(&clip->recording, FACT_ELAPSED, excess(now, clip->start));
	recording__set_fact(&clip->recording, FACT_UNFINISHED, 0);
}

int clip__finish(struct clip *clip, u64 now, const struct open_binaries *binaries,
		 struct kept_binaries *kept, struct error *err)
{
	if (clip->failure.status) {
		*err = clip->failure;
		return -1;
	}
	copy_facts(clip, now);
	identify_kernel(clip);
	clip->recording.first_sample_time = clip->start;
	clip->recording.last_sample_time = now;
	*kept = open_binaries__choose(binaries, clip->start, &clip->recording);
	return writer__flush(clip->writer, err);
}
