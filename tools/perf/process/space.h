/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space, as the records so far describe it. Linux reports no munmap(). */
#ifndef FAULTLINE_PROCESS_SPACE_H
#define FAULTLINE_PROCESS_SPACE_H

#include "base/names.h"
#include "base/text.h"
#include "binary/binary.h"

struct mapping {
	u64 start, end;
	u64 offset; /* of start in the file */
	const char *name; /* as in the record; equal names have one address, for the whole run */
	struct binary *binary; /* NULL unless it is executable */
	/* Anonymous memory may have taken the place of a file's code, and be about to get a copy. */
	struct binary *replaced;
	u64 replaced_bias; /* an address, less its offset in that file */
	u32 prot, flags;
	u32 major, minor;
	u64 inode;
};

/* True for the kernel itself, and not for a module. */
static inline bool mapping__is_kernel(const struct mapping *mapping)
{
	return text__after(mapping->name, "[kernel.");
}

struct space;

/* The result holds until the next record is applied. NULL if nothing is known at @address. */
const struct mapping *space__find(const struct space *space, u64 address);

/* Narrows [*@start, *@end) to the part around @address, which is unmapped, that holds no mapping. */
void space__narrow_to_gap(const struct space *space, u64 address, u64 *start, u64 *end);

/* Returns the mapping at @address, or else the next above it, or else NULL. */
static inline const struct mapping *space__next(const struct space *space, u64 address)
{
	const struct mapping *mapping = space__find(space, address);
	u64 start = 0, end = U64_MAX;

	if (mapping)
		return mapping;
	space__narrow_to_gap(space, address, &start, &end);
	return space__find(space, end);
}

#define space__for_each(space, mapping)                                      \
	for (const struct mapping *mapping = space__next(space, 0); mapping; \
	     mapping = space__next(space, mapping->end))

/* The number of its mappings. */
size_t space__count(const struct space *space);

/* Changes with the mappings. Two spaces with one generation have the same mappings. */
u64 space__generation(const struct space *space);

/* The same, but for the executable mappings alone. */
u64 space__code_generation(const struct space *space);

/* @generations numbers the changes of all the spaces that are compared, and outlives them. */
struct space *space__new(u64 *generations);
void space__delete(struct space *space);

/* Gives @space the mappings of @model, or none for NULL, in constant time. */
void space__assign(struct space *space, const struct space *model);

/* Replaces whatever lay in the mapping's range. What sticks out on either side stays. */
void space__add(struct space *space, const struct mapping *mapping);

/* Moves the names of its mappings to @names, and gives their binaries to binary__keep(). */
void space__keep(struct space *space, struct names *names);

#endif /* FAULTLINE_PROCESS_SPACE_H */
