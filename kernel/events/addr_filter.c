// SPDX-License-Identifier: GPL-2.0-only
/* Helpers of the address filter parser, for the core and for PMUs' own options. */

#include <linux/export.h>
#include <linux/perf_event.h>
#include <linux/string.h>

#include "internal.h"

/**
 * perf_addr_filter_next_word - take the next word of a filter string
 * @rest: what is left of the string; moves past the word
 *
 * Return: The word, or NULL at the end of the string.
 */
char *perf_addr_filter_next_word(char **rest)
{
	char *word;

	do {
		word = strsep(rest, " ,\n");
	} while (word && !*word);

	return word;
}
EXPORT_SYMBOL_GPL(perf_addr_filter_next_word);

/*
 * Bring the head up to date with its new list. Nothing in the head changes
 * until a string has been accepted, so a rejected one leaves no trace.
 */
void perf_addr_filters_commit(struct perf_event *event,
			      const struct perf_addr_filter_options *options)
{
	struct perf_addr_filters_head *ifh = &event->addr_filters;
	struct perf_addr_filter *filter;
	unsigned int nr_files = 0;
	unsigned long flags;

	raw_spin_lock_irqsave(&ifh->lock, flags);
	list_for_each_entry(filter, &ifh->list, entry) {
		if (filter->path.dentry)
			nr_files++;
	}

	ifh->nr_file_filters = nr_files;
	ifh->options = *options;
	ifh->serial++;
	raw_spin_unlock_irqrestore(&ifh->lock, flags);
}
