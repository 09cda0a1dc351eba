// SPDX-License-Identifier: GPL-2.0-only
#include "cli/fault_page.h"

void fault_page__follow(struct fault_page *page, struct fault_summary *faults)
{
	if (!page->file.path)
		return;
	stack_sums__init(&page->sums, faults->resolver);
	fault_timeline__init(&page->timeline);
	vec__push(&faults->followers, &page->sums.sink);
	vec__push(&faults->followers, &page->timeline.sink);
}

int fault_page__write(struct fault_page *page, struct fault_summary *faults,
		      const struct recording *recording, struct error *err)
{
	struct named_stacks stacks;

	if (!page->file.path)
		return 0;
	if (result_file__begin(&page->file, err))
		return -1;
	stack_sums__settle_faults(&page->sums, recording, &faults->coverage);
	named_stacks__init(&stacks, &page->sums, false);
	page__print(&page->file.out, &stacks, faults, &page->timeline);
	named_stacks__exit(&stacks);
	return result_file__flush(&page->file, err);
}

void fault_page__exit(struct fault_page *page)
{
	stack_sums__exit(&page->sums);
	fault_timeline__exit(&page->timeline);
	result_file__close(&page->file);
}
