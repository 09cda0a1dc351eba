/* SPDX-License-Identifier: GPL-2.0-only */
/* What the nodes of a call graph are told apart by, and are called. */
#ifndef FAULTLINE_AGGREGATE_LABELS_H
#define FAULTLINE_AGGREGATE_LABELS_H

#include "aggregate/sites.h"
#include "base/out.h"

enum label_detail {
	LABEL_FUNCTION,
	LABEL_LINE,
	LABEL_ADDRESS,
};

/* Stands in for the frames that are missing at the outer end of a truncated stack. */
#define LABEL_TRUNCATED 0

struct labels {
	struct sites *sites;
	enum label_detail detail;
	VEC(struct site *) list; /* a site for each label */
	VEC(u32) by_site; /* 0 until it is known */
	struct table by_identity;
};

void labels__init(struct labels *labels, struct sites *sites, enum label_detail detail);
void labels__exit(struct labels *labels);

u32 labels__of(struct labels *labels, struct site *site);

/* The order of nodes with equal weights. */
u64 labels__rank(const struct labels *labels, u32 label);

void labels__print(const struct labels *labels, u32 label, struct out *out);

#endif /* FAULTLINE_AGGREGATE_LABELS_H */
