/* SPDX-License-Identifier: GPL-2.0-only */
/* Merges batches of records into time order. Equal times keep the order in which they were added. */
#ifndef FAULTLINE_PERFDATA_ORDER_H
#define FAULTLINE_PERFDATA_ORDER_H

#include "event/record.h"

struct order *order__new(const struct events *events);
void order__delete(struct order *order);

/* Takes over @size bytes of whole records from malloc(), and frees them once they have passed. */
int order__add(struct order *order, void *records, size_t size, struct error *err);

/* Memory that holds records. Its last user frees it. */
struct block {
	u8 *bytes;
	size_t size;
	size_t users;
	/* If the records come from a mapping of the file, @bytes[i] stands for @mapped[i]. */
	const u8 *mapped;
};

/* Returns the value for record->mapped of a record that lies in @block. */
static inline const u8 *block__mapped(const struct block *block, const void *record)
{
	return block->mapped ? block->mapped + ((const u8 *)record - block->bytes) : NULL;
}

/* Takes over @bytes from malloc(). The caller is the first user. */
struct block *block__new(void *bytes, size_t size);
void block__put(struct block *block);

/* Maps as many bytes from @offset in @fd as the block holds, or @size if that is fewer. */
void block__map(struct block *block, int fd, u64 offset, u64 size);
void block__unmap(struct block *block);

/* Adds one identified record that lies in @block, without copying it. */
void order__push(struct order *order, struct block *block, const struct record *record);

/* The memory that waiting records take. */
size_t order__held(const struct order *order);

/* The oldest record, unless it is newer than @limit. It holds until the next call. */
bool order__next(struct order *order, u64 limit, struct record *record);

#endif /* FAULTLINE_PERFDATA_ORDER_H */
