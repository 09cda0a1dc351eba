// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"
#include "export/flame.h"

/* A semicolon in a name would make two frames of it. */
static void add_name(struct out *line, const char *name)
{
	for (; *name; name++) {
		if (*name == ';')
			out__string(line, "\\x3b");
		else
			out__char(line, *name);
	}
}

void export__folded(struct out *out, struct named_stacks *stacks)
{
	struct out line __cleanup(out__exit) = OUT_MEMORY;
	struct flame flame __cleanup(flame__exit);
	size_t *ends __autofree = NULL; /* of the line, by depth */

	flame__init(&flame, stacks);
	ends = xcalloc(flame.count, sizeof(*ends));
	for (size_t i = 1; i < flame.count; i++) {
		const struct box *box = &flame.items[i];

		line.size = ends[box->depth - 1];
		out__string(&line, box->depth > 1 ? ";" : "");
		add_name(&line, box->name);
		ends[box->depth] = line.size;
		if (!box->self.samples)
			continue;
		out__string(out, out__terminate(&line));
		out__format(out, " %llu\n", stack_sums__value(stacks->sums, box->self));
	}
}
