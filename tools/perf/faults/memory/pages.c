// SPDX-License-Identifier: GPL-2.0-only
#include "faults/memory/pages.h"

/* With pages of 4 KiB, this covers 128 GiB in 80 MiB. */
#define MOST_CHUNKS (1 << 19)

struct chunk_key {
	u64 object, number;
};

void pages__init(struct pages *pages)
{
	table__init(&pages->chunks, sizeof(struct chunk_key), sizeof(struct page_chunk));
}

void pages__exit(struct pages *pages)
{
	table__exit(&pages->chunks);
}

struct page pages__get(struct pages *pages, u64 object, u64 number)
{
	const struct chunk_key key = { object, number / PAGES_PER_CHUNK };

	if (unlikely(pages->chunks.count >= MOST_CHUNKS))
		table__exit(&pages->chunks);
	return (struct page){ table__get(&pages->chunks, &key, NULL),
			      1ULL << number % PAGES_PER_CHUNK };
}
