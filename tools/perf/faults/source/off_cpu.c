// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/off_cpu.h"

/* A fault that sleeps more often than half of this has its time, but not how that was spent. */
#define MOST_SPELLS 256

static void forget_older_half(struct off_cpu *history)
{
	struct off_cpu_spell *kept = history->spells.items + MOST_SPELLS / 2;

	history->known_since = max_u64(history->known_since, kept[-1].to);
	history->spells.count -= MOST_SPELLS / 2;
	memmove(history->spells.items, kept, history->spells.count * sizeof(*kept));
}

void off_cpu__switch(struct off_cpu *history, u64 time, const struct switch_record *change)
{
	bool is_off = history->spells.count && !vec__last(&history->spells)->to;

	/* Two switches the same way: the one between came before we did, or was lost. */
	if (change->out == is_off) {
		history->known_since = time;
		history->spells.count = 0;
	} else if (is_off) {
		vec__last(&history->spells)->to = time;
	}
	if (!change->out)
		return;
	if (history->spells.count == MOST_SPELLS)
		forget_older_half(history);
	vec__push(&history->spells, { .from = time, .preempted = change->preempted });
}

struct off_cpu_time off_cpu__measure(const struct off_cpu *history, u64 from, u64 to)
{
	struct off_cpu_time time = { .known = from >= history->known_since };

	for (size_t i = history->spells.count; i--;) {
		const struct off_cpu_spell *spell = &history->spells.items[i];
		u64 start = max_u64(spell->from, from), end = min_u64(spell->to, to);

		if (!spell->to)
			return (struct off_cpu_time){};
		if (spell->to <= from)
			break;
		if (start < end)
			*(spell->preempted ? &time.preempted_ns : &time.blocked_ns) += end - start;
	}
	return time.known ? time : (struct off_cpu_time){};
}

void off_cpu__exit(struct off_cpu *history)
{
	vec__exit(&history->spells);
}
