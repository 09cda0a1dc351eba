// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/context_markers.h"

#include "capture/open/descriptor.h"
#include "event/context.h"

bool context_markers__are_present(void)
{
	return descriptor__knows_flag(ATTR_CALLCHAIN_CONTEXTS);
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
		const char *name = (*event)->name;
		const char *modifiers = strrchr(name, '/') ?: strrchr(name, ':') ?: "";

		if (!((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
			continue;
		attr__set_flag(&(*event)->attr, ATTR_CALLCHAIN_CONTEXTS);
		/* Current Linux takes a sample in a guest for the host's if guests are excluded. */
		if (!strchr(modifiers, 'H'))
			(*event)->attr.exclude_guest = 0;
	}
}
