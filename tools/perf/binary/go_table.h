/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A Go program keeps a table of its functions for its own stack traces, even when it is stripped.
 * This reads the tables of Go 1.16 and later. All addresses here are link addresses.
 */
#ifndef FAULTLINE_BINARY_GO_TABLE_H
#define FAULTLINE_BINARY_GO_TABLE_H

#include "binary/symbols.h"

/* Returns NULL if @image has no such table. The result is to be freed, before the image is. */
struct go_table *go_table__new(const struct image *image);

void go_table__add_symbols(const struct go_table *table, struct symbols *symbols);

/* Sets the file and the line. Returns false if the table has none for @address. */
bool go_table__line(const struct go_table *table, u64 address, struct source_line *line);

struct go_frame {
	u32 size; /* what the function has taken from the stack, without a pushed return address */
	bool is_outermost;
};

/* Returns false if the table does not know the frame, or if the function switches stacks. */
bool go_table__frame(const struct go_table *table, u64 address, struct go_frame *frame);

#endif /* FAULTLINE_BINARY_GO_TABLE_H */
