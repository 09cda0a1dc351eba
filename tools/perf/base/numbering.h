/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers pairs of values from 0, in the order in which they are met, for formats made of tables. */
#ifndef FAULTLINE_BASE_NUMBERING_H
#define FAULTLINE_BASE_NUMBERING_H

#include "base/table.h"

struct pair {
	u64 first, second;
};

static inline void numbering__init(struct table *numbering)
{
	table__init(numbering, sizeof(struct pair), sizeof(u32));
}

/* Gives true if the pair is new. */
static inline bool numbering__get(struct table *numbering, u64 first, u64 second, u32 *number)
{
	bool added;
	u32 *known = table__get(numbering, &(struct pair){ first, second }, &added);

	if (added)
		*known = numbering->count - 1;
	*number = *known;
	return added;
}

#endif /* FAULTLINE_BASE_NUMBERING_H */
