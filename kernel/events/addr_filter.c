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

/* The options of a string that has been accepted take effect together with its filters. */
void perf_addr_filters_set_options(struct perf_event *event,
				   const struct perf_addr_filter_options *options)
{
	struct perf_addr_filters_head *ifh = &event->addr_filters;
	unsigned long flags;

	raw_spin_lock_irqsave(&ifh->lock, flags);
	ifh->options = *options;
	ifh->serial++;
	raw_spin_unlock_irqrestore(&ifh->lock, flags);
}
