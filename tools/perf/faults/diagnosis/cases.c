// SPDX-License-Identifier: GPL-2.0-only
#include "faults/diagnosis/internal.h"

#include <sys/mman.h>

#define USUAL_PAGE_SIZE 4096

/* Below this much new memory, the verdict does not depend on the program. */
#define LEAST_JUDGED_BYTES (4 * MIB)

/* Milestones are this part of the total apart. */
#define MILESTONE_FRACTION 32

struct cases *cases__new(const struct recording *recording, bool sees_all)
{
	struct cases *cases = xcalloc(1, sizeof(*cases));
	u64 size;

	cases->recording = recording;
	cases->sees_all = sees_all;
	cases->page_size = USUAL_PAGE_SIZE;
	if (recording__fact(recording, FACT_PAGE_SIZE, &size) && size > USUAL_PAGE_SIZE &&
	    size <= MIB && !(size & (size - 1)))
		cases->page_size = size;
	file_history__init(&cases->files);
	table__init(&cases->devices, sizeof(u64), sizeof(bool));
	table__init(&cases->by_key, sizeof(struct case_key), sizeof(struct fault_case *));
	return cases;
}

void cases__forget(struct cases *cases)
{
	table__exit(&cases->by_key);
	arena__exit(&cases->arena);
	cases->arena = (struct arena){};
	cases->last = NULL;
	memset(cases->largest, 0, sizeof(cases->largest));
}

void cases__delete(struct cases *cases)
{
	cases__forget(cases);
	table__exit(&cases->devices);
	file_history__exit(&cases->files);
	free(cases);
}

u64 cases__page_size(const struct cases *cases)
{
	return cases->page_size;
}

/* The kernel's own mounts are in no table, and a recording may lack the facts about the others. */
static bool has_memory_name(const char *name)
{
	static const char *const prefixes[] = { "/memfd:", "/SYSV", "/dev/shm/", "/run/shm/",
						"/dev/hugepages/" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__after(name, prefixes[i]))
			return true;
	}
	return false;
}

bool cases__is_in_memory(struct cases *cases, const struct mapping *mapping)
{
	bool added, *in_memory;
	u64 fact;

	/* A file system with a disk has that disk's major number. */
	if (mapping->major)
		return false;
	in_memory = table__get(&cases->devices, &(u64){ mapping->minor }, &added);
	if (added) {
		char *name __autofree = xasprintf(FACT_IN_MEMORY, 0, mapping->minor);

		*in_memory = recording__fact(cases->recording, name, &fact) && fact;
	}
	return *in_memory || has_memory_name(mapping->name);
}

static u16 level_of(u64 total)
{
	u64 halves = total / (FIRST_LEVEL / 2);
	int octave = 62 - __builtin_clzll(halves | 2);

	return total < FIRST_LEVEL ? 0 : 1 + 2 * octave + (halves >> octave & 1);
}

static void note_new_memory(struct cases *cases, struct program *program, u64 time)
{
	const struct milestone *last = program->milestones;
	const struct program **largest = cases->largest;
	struct milestone *next;

	if (program->new_bytes < MIB ||
	    (last && program->new_bytes - last->new_bytes < last->new_bytes / MILESTONE_FRACTION))
		return;
	next = arena__alloc(&cases->arena, sizeof(*next));
	*next = (struct milestone){ last, time, program->new_bytes };
	program->milestones = next;
	if (program == largest[0])
		return;
	if (!largest[0] || program->new_bytes > largest[0]->new_bytes) {
		largest[1] = largest[0];
		largest[0] = program;
	} else if (!largest[1] || program->new_bytes > largest[1]->new_bytes) {
		largest[1] = program;
	}
}

static u16 flags_of(const struct fault_evidence *evidence)
{
	const struct map_change *change = &evidence->place.program->last_change;
	const struct region *region = evidence->place.region;
	u16 flags = (evidence->huge_size ? CASE_HUGE : 0) | (evidence->slow ? CASE_SLOW : 0);

	flags |= evidence->reads_ahead ? CASE_READS_AHEAD : 0;
	if (evidence->was_preempted && !evidence->slept && evidence->cause == CAUSE_UNKNOWN &&
	    evidence->place.program->threaded && evidence->place.program->sleeps)
		flags |= CASE_PREEMPTED;
	if (!evidence->slept || evidence->has_exact_waits)
		return flags | (evidence->may_have_slept ? CASE_UNSPLIT : 0);
	if (change->time >= evidence->start && change->tid != evidence->tid)
		flags |= CASE_CONTENDED;
	return flags | CASE_SLEPT |
	       (region__is_anonymous(region) && !region->shared ? CASE_PRIVATE : 0);
}

static struct case_key key_of(const struct fault_evidence *evidence, const struct match *match)
{
	struct case_key key = { .pattern = match->pattern,
				.cause = evidence->cause,
				.flags = flags_of(evidence) };
	bool needs_program = key.flags & (CASE_SLEPT | CASE_SLOW | CASE_PREEMPTED);

	switch (match->pattern) {
	case PATTERN_NEW:
	case PATTERN_NEW_ACCESS:
		needs_program |= match->total >= LEAST_JUDGED_BYTES;
		key.level = match->total >= LEAST_JUDGED_BYTES ? level_of(match->total) : 0;
		break;
	case PATTERN_AGAIN:
		key.flags |= evidence->was_released ? CASE_RELEASED : 0;
		needs_program |= !evidence->was_released &&
				 evidence->place.program->new_bytes >= LEAST_JUDGED_BYTES;
		break;
	case PATTERN_READ_AHEAD:
	case PATTERN_REREAD_AHEAD:
		key.level = level_of(match->total);
		break;
	case PATTERN_FOUND_COPY:
	case PATTERN_MAJOR_IN_MEMORY:
		needs_program = true;
		break;
	default:
		break;
	}
	key.program = needs_program ? evidence->place.program : NULL;
	return key;
}

static struct fault_case *find_case(struct cases *cases, const struct case_key *key, u64 time)
{
	struct fault_case **found;

	if (cases->last && !memcmp(&cases->last->key, key, sizeof(*key)))
		return cases->last;
	found = table__get(&cases->by_key, key, NULL);
	if (!*found) {
		*found = arena__alloc(&cases->arena, sizeof(**found));
		**found = (struct fault_case){ *key, cases, cases->by_key.count - 1,
					       .first_time = time };
		for (int wait = 0; wait < WAITS; wait++)
			(*found)->parts[wait] = wait;
	}
	return cases->last = *found;
}

const struct fault_case *cases__add(struct cases *cases, const struct fault_evidence *evidence,
				    struct match *match)
{
	struct fault_case *joined;
	struct case_key key;

	*match = pattern__match(&cases->files, evidence, cases->page_size);
	key = key_of(evidence, match);
	note_new_memory(cases, evidence->place.program, evidence->end);
	cases->by_pattern[key.pattern]++;
	cases->slept_in_memory += !!(key.flags & CASE_PRIVATE) && !evidence->major;
	cases->slow += evidence->slow;
	joined = find_case(cases, &key, evidence->start);
	joined->faults++;
	joined->last_time = evidence->end;
	if (key.flags & CASE_SLEPT)
		key.program->sleeps++;
	if (key.flags & CASE_CONTENDED) {
		key.program->contended_sleeps++;
		joined->holder = key.program->last_change;
	}
	return joined;
}

struct case_key fault_case__cause_key(const struct fault_case *fault_case)
{
	struct case_key key = fault_case->key;

	key.level = 0;
	if (!(key.flags & (CASE_SLEPT | CASE_PREEMPTED)))
		key.program = NULL;
	return key;
}
