// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/labels.h"

struct identity {
	const void *function; /* an inlined one is the same wherever it is inlined: its name */
	const char *file;
	u64 place; /* a line or an offset */
};

void labels__init(struct labels *labels, struct sites *sites, enum label_detail detail)
{
	*labels = (struct labels){ .sites = sites, .detail = detail };
	table__init(&labels->by_identity, sizeof(struct identity), sizeof(u32));
	vec__push(&labels->list, NULL);
}

void labels__exit(struct labels *labels)
{
	vec__exit(&labels->list);
	vec__exit(&labels->by_site);
	table__exit(&labels->by_identity);
}

static struct frame frame_of(const struct labels *labels, const struct site *site)
{
	return resolver__frame(sites__resolver(labels->sites), site->frame);
}

static struct identity identify(const struct labels *labels, struct site *site)
{
	struct identity identity = { .function = site->function };

	if (labels->detail == LABEL_LINE && sites__locate(labels->sites, site)) {
		identity.file = site->file;
		identity.place = site->line;
	} else if (labels->detail != LABEL_FUNCTION) {
		identity.place = frame_of(labels, site).offset;
	} else if (site->function->inlined) {
		identity.function = site->function->name;
	}
	return identity;
}

u32 labels__of(struct labels *labels, struct site *site)
{
	struct identity identity;
	u32 *label;

	while (labels->by_site.count <= site->number)
		vec__push(&labels->by_site, 0);
	if (labels->by_site.items[site->number])
		return labels->by_site.items[site->number];
	identity = identify(labels, site);
	label = table__get(&labels->by_identity, &identity, NULL);
	if (!*label) {
		*label = labels->list.count;
		vec__push(&labels->list, site);
	}
	return labels->by_site.items[site->number] = *label;
}

u64 labels__rank(const struct labels *labels, u32 label)
{
	const struct site *site = labels->list.items[label];

	if (!site)
		return U64_MAX;
	return ~(labels->detail == LABEL_FUNCTION ? site->function->offset :
						    frame_of(labels, site).offset);
}

void labels__print(const struct labels *labels, u32 label, struct out *out)
{
	struct site *site = labels->list.items[label];

	if (label == LABEL_TRUNCATED) {
		out__string(out, "[truncated]");
	} else if (site->function->name) {
		out__text(out, site->function->name);
		if (labels->detail != LABEL_FUNCTION && !frame_of(labels, site).boundary) {
			out__char(out, ' ');
			out__text(out, sites__source_line(labels->sites, site));
		}
		if (site->function->inlined)
			out__string(out, " (inlined)");
	} else {
		struct frame frame = frame_of(labels, site);

		out__format(out, "%#llx",
			    frame.address - frame.offset + frame__shown_offset(&frame));
	}
}
