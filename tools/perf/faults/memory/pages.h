/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few marks for each page of some objects, such as address spaces or files. They are kept by chunk,
 * so that a page in a dense range costs about two bytes.
 */
#ifndef FAULTLINE_FAULTS_MEMORY_PAGES_H
#define FAULTLINE_FAULTS_MEMORY_PAGES_H

#include "base/table.h"

#define PAGES_PER_CHUNK 64
#define PAGE_MARKS 5

struct page_chunk {
	u64 marks[PAGE_MARKS]; /* each has a bit for each page */
	u64 generation; /* see page__expire() */
	u64 time; /* for the owner's use */
};

struct pages {
	struct table chunks;
};

/* A page holds until the next call of pages__get(). */
struct page {
	struct page_chunk *chunk;
	u64 bits; /* one, unless it stands for its neighbours too */
};

void pages__init(struct pages *pages);
void pages__exit(struct pages *pages);

/* If there are too many pages to remember, this first forgets them all. */
struct page pages__get(struct pages *pages, u64 object, u64 number);

static inline bool page__has(struct page page, int mark)
{
	return page.chunk->marks[mark] & page.bits;
}

/* Both return whether the page had the mark. */
static inline bool page__set(struct page page, int mark)
{
	bool had = page__has(page, mark);

	page.chunk->marks[mark] |= page.bits;
	return had;
}

static inline bool page__clear(struct page page, int mark)
{
	bool had = page__has(page, mark);

	page.chunk->marks[mark] &= ~page.bits;
	return had;
}

/* One of the marks may hold for only a generation. This clears it if it is from another. */
static inline void page__expire(struct page page, int mark, u64 generation)
{
	if (page.chunk->generation != generation)
		page.chunk->marks[mark] = 0;
	page.chunk->generation = generation;
}

/* Returns the aligned group of @count pages around @page. That is a power of two below 64. */
static inline struct page page__group(struct page page, u32 count)
{
	page.bits = ((1ULL << count) - 1) << (__builtin_ctzll(page.bits) & -count);
	return page;
}

#endif /* FAULTLINE_FAULTS_MEMORY_PAGES_H */
