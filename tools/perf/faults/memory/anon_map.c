// SPDX-License-Identifier: GPL-2.0-only
#include "faults/memory/anon_map.h"

#include <sys/mman.h>

#include "base/text.h"

/* The values of pieces that are not regions. One is made when a fault first needs it. */
#define PIECE_UNTOUCHED 0
#define PIECE_RESERVED U32_MAX

/* Linux puts the break at random, up to 1 GiB above the bss. glibc first moves it by 132 KiB. */
#define FURTHEST_BREAK (1056 * MIB)
#define USUAL_FIRST_BREAK (132 * 1024ULL)

/* Memory without a guard is taken for a stack only if the pointer is this near to its top. */
#define UNGUARDED_STACK_DEPTH (64 * 1024ULL)

/* Linux reports a named area whole each time it grows. One of more pieces becomes one piece. */
#define MOST_NAMED_PIECES 64

/* So many mappings of one kind and about one size get a region each. The rest share one. */
#define MOST_IN_CLASS 512

struct class_key {
	u64 kind, size;
	const char *name;
};

struct region_class {
	u32 count;
	u32 sum; /* a region, or 0 */
};

struct unnamed_key {
	const struct program *program;
	u64 start, end;
	u64 tid; /* 0 unless it is a stack */
};

void region_pool__init(struct region_pool *pool)
{
	*pool = (struct region_pool){};
	vec__push(&pool->list, NULL);
	table__init(&pool->unnamed, sizeof(struct unnamed_key), sizeof(u32));
	table__init(&pool->classes, sizeof(struct class_key), sizeof(struct region_class));
}

void region_pool__exit(struct region_pool *pool)
{
	table__exit(&pool->unnamed);
	table__exit(&pool->classes);
	vec__exit(&pool->list);
	arena__exit(&pool->arena);
}

static struct region *region_at(const struct anon_map *anon_map, u32 number)
{
	return number == PIECE_RESERVED ? NULL : anon_map->pool->list.items[number];
}

static u32 new_region(struct anon_map *anon_map, struct region model)
{
	struct region *region = arena__alloc(&anon_map->pool->arena, sizeof(*region));

	*region = model;
	region->program = anon_map->program;
	vec__push(&anon_map->pool->list, region);
	return anon_map->pool->list.count - 1;
}

/* A program can go on making mappings for ever, and our memory must not grow with them. */
static u32 add_region(struct anon_map *anon_map, struct region model)
{
	u64 size = 1ULL << (63 - __builtin_clzll((model.end - model.start) | 1));
	struct region_class *class;

	if (model.kind < REGION_THREAD_STACK)
		return new_region(anon_map, model);
	class = table__get(&anon_map->pool->classes,
			   &(struct class_key){ model.kind, size, model.name }, NULL);
	if (class->count < MOST_IN_CLASS) {
		class->count++;
		return new_region(anon_map, model);
	}
	if (!class->sum)
		class->sum = new_region(anon_map,
					(struct region){ model.kind, model.name, .end = size });
	region_at(anon_map, class->sum)->summed++;
	return class->sum;
}

/* A child inherits its parent's regions, and gets its own copy of one when it first uses it. */
static struct region *own_region(struct anon_map *anon_map, u32 *number)
{
	const struct region *region = region_at(anon_map, *number);

	if (region && !region->summed && region->program != anon_map->program) {
		u32 *role = region->kind == REGION_HEAP	 ? &anon_map->heap :
			    region->kind == REGION_STACK ? &anon_map->stack :
							   number;

		if (!*role || region_at(anon_map, *role)->program != anon_map->program)
			*role = add_region(anon_map, *region);
		*number = *role;
	}
	return region_at(anon_map, *number);
}

static u32 unnamed_region(struct anon_map *anon_map, const struct extent *piece, s32 tid)
{
	struct unnamed_key key = { anon_map->program, piece->start, piece->end, tid };
	struct region model = { .kind = tid ? REGION_THREAD_STACK : REGION_UNNAMED, .tid = tid };
	const u32 *known = table__find(&anon_map->pool->unnamed, &key);
	u32 number;

	model.start = piece->start;
	model.end = piece->end;
	/* The one that had this extent may have been named or have grown since. */
	if (known && region_at(anon_map, *known)->kind == model.kind &&
	    region_at(anon_map, *known)->end == model.end)
		return *known;
	number = add_region(anon_map, model);
	if (!region_at(anon_map, number)->summed)
		*(u32 *)table__get(&anon_map->pool->unnamed, &key, NULL) = number;
	return number;
}

static struct region *piece_region(struct anon_map *anon_map, struct extent *piece)
{
	if (piece->value == PIECE_UNTOUCHED)
		piece->value = unnamed_region(anon_map, piece, 0);
	return own_region(anon_map, &piece->value);
}

void anon_map__init(struct anon_map *anon_map, struct region_pool *pool, s32 pid, const char *comm,
		    const struct anon_map *parent)
{
	*anon_map = parent ? *parent : (struct anon_map){ .pool = pool };
	anon_map->program = arena__alloc(&pool->arena, sizeof(*anon_map->program));
	*anon_map->program = (struct program){ .pid = pid, .comm = comm };
	if (!parent)
		return;
	anon_map->areas = (struct extents){};
	anon_map->pieces = (struct extents){};
	anon_map->used = (struct extents){};
	extents__copy(&anon_map->areas, &parent->areas);
	extents__copy(&anon_map->pieces, &parent->pieces);
}

void anon_map__exit(struct anon_map *anon_map)
{
	extents__exit(&anon_map->areas);
	extents__exit(&anon_map->pieces);
	extents__exit(&anon_map->used);
}

/* The heap and the main stack are each one region, however they grow. */
static void grow_role(struct anon_map *anon_map, u32 *role, enum region_kind kind, u64 start,
		      u64 end)
{
	struct region *region;

	if (!*role)
		*role = add_region(anon_map, (struct region){ kind, .start = start, .end = end });
	region = own_region(anon_map, role);
	region->start = min_u64(region->start, start);
	region->end = max_u64(region->end, end);
	extents__set(&anon_map->pieces, start, end, *role);
}

/* The kernel's word confirms our guess at the heap, makes up for a missing one, or corrects it. */
static void map_heap(struct anon_map *anon_map, u64 start, u64 end)
{
	struct extent *first = extents__find(&anon_map->pieces, start);
	struct region *guess = own_region(anon_map, &anon_map->heap);

	if (guess && anon_map->executable_end && (guess->end < start || guess->start > end)) {
		guess->kind = REGION_UNNAMED;
		anon_map->heap = 0;
	}
	if (!anon_map->heap && first && first->value != PIECE_RESERVED &&
	    piece_region(anon_map, first)->kind == REGION_UNNAMED &&
	    !piece_region(anon_map, first)->summed) {
		anon_map->heap = first->value;
		region_at(anon_map, anon_map->heap)->kind = REGION_HEAP;
	}
	anon_map->executable_end = 0;
	grow_role(anon_map, &anon_map->heap, REGION_HEAP, start, end);
}

/* A program that picks an address for itself picks a round one. */
static bool is_first_break(const struct anon_map *anon_map, const struct extent *piece)
{
	return !anon_map->heap && anon_map->executable_end &&
	       piece->start >= anon_map->executable_end &&
	       piece->start - anon_map->executable_end < FURTHEST_BREAK &&
	       (piece->start % MIB || piece->end - piece->start == USUAL_FIRST_BREAK);
}

/* Gives the name of @area to its pieces in [@start, @end). */
static void name_pieces(struct anon_map *anon_map, const struct region *area, u64 start, u64 end)
{
	struct region model = *area;

	for (model.start = start; model.start < end; model.start = model.end) {
		struct extent *piece = extents__find(&anon_map->pieces, model.start);
		struct region *region;

		model.end = piece ? min_u64(piece->end, end) : end;
		region = piece && piece->value != PIECE_RESERVED ? piece_region(anon_map, piece) :
								   NULL;
		if (region && !region->summed && region->start >= area->start &&
		    region->end <= area->end &&
		    (region->kind == REGION_UNNAMED || region->kind == REGION_SHARED)) {
			region->kind = REGION_NAMED;
			region->name = area->name;
		} else if (!region || region->name != area->name) {
			extents__set(&anon_map->pieces, model.start, model.end,
				     add_region(anon_map, model));
		}
	}
}

static bool is_fragmented(struct anon_map *anon_map, u64 start, u64 end)
{
	for (int i = 0; i < MOST_NAMED_PIECES; i++) {
		const struct extent *piece = extents__find(&anon_map->pieces, start);

		if (!piece || piece->end >= end)
			return false;
		start = piece->end;
	}
	return true;
}

/* A name comes after the memory, and perhaps after its faults, so it renames what is there. */
static void map_named(struct anon_map *anon_map, u64 start, u64 end, const char *name)
{
	struct region area = { .kind = REGION_NAMED, .name = name, .start = start, .end = end };

	if (!is_fragmented(anon_map, start, end)) {
		name_pieces(anon_map, &area, start, end);
		return;
	}
	/* Many children may inherit the same pieces, so each visits only those that it has used. */
	for (const struct extent *used = extents__from(&anon_map->used, start);
	     used && used->start < end; used = extents__from(&anon_map->used, used->end))
		name_pieces(anon_map, &area, max_u64(used->start, start), min_u64(used->end, end));
	extents__clear(&anon_map->used, start, end);
	extents__set(&anon_map->pieces, start, end, add_region(anon_map, area));
}

/* The part of a reported area that is not a neighbour which it was merged with. */
static struct extent new_part(struct anon_map *anon_map, struct extent area)
{
	const struct extent *below = extents__find(&anon_map->areas, area.start);
	const struct extent *above = extents__find(&anon_map->areas, area.end - 1);
	struct extent part = area;

	if (below && below->value == area.value && below->start == area.start &&
	    below->end < area.end)
		part.start = below->end;
	if (!above || above->value != area.value || above->end != area.end)
		return part;
	if (above->start > area.start) {
		part.end = above->start;
	} else {
		/* The low end of a known area was unmapped, and some or all of that is mapped anew. */
		const struct extent *lowest = extents__find(&anon_map->pieces, area.start);

		if (lowest)
			part.end = min_u64(lowest->end, area.end);
	}
	return part;
}

/* An arena grows by making the next part of its reservation accessible. */
static bool extend_arena(struct anon_map *anon_map, const struct extent *part)
{
	const struct extent *reserved = extents__find(&anon_map->pieces, part->start);
	struct extent *below = extents__find(&anon_map->pieces, part->start - 1);
	struct region *region;

	if (!reserved || reserved->value != PIECE_RESERVED || !below ||
	    below->value == PIECE_RESERVED)
		return false;
	region = own_region(anon_map, &below->value);
	if (region && !region->summed)
		region->end = max_u64(region->end, part->end);
	extents__set(&anon_map->pieces, below->start, part->end, below->value);
	return true;
}

static void map_private(struct anon_map *anon_map, struct extent area)
{
	struct extent part = new_part(anon_map, area);
	struct region bss = { REGION_BSS, anon_map->data_file, .start = part.start,
			      .end = part.end };

	extents__set(&anon_map->areas, area.start, area.end, area.value);
	if (area.value == PROT_NONE) {
		extents__set(&anon_map->pieces, area.start, area.end, PIECE_RESERVED);
	} else if (anon_map->data_file && area.start == anon_map->data_end) {
		extents__set(&anon_map->pieces, part.start, part.end, add_region(anon_map, bss));
		if (area.start == anon_map->executable_end)
			anon_map->executable_end = part.end;
	} else if (area.value == (PROT_READ | PROT_WRITE) && is_first_break(anon_map, &part)) {
		grow_role(anon_map, &anon_map->heap, REGION_HEAP, part.start, part.end);
	} else if (part.start == area.start || !extend_arena(anon_map, &part)) {
		extents__set(&anon_map->pieces, part.start, part.end, PIECE_UNTOUCHED);
	}
}

static void map_file(struct anon_map *anon_map, const struct mmap_record *mmap, const char *name)
{
	u64 end = mmap->start + mmap->length;

	extents__clear(&anon_map->pieces, mmap->start, end);
	if (name[0] != '/')
		return;
	/* exec maps the executable first, and its interpreter next. */
	if (anon_map->fresh && !anon_map->executable)
		anon_map->executable = name;
	anon_map->fresh = anon_map->fresh && name == anon_map->executable;
	if (anon_map->fresh)
		anon_map->executable_end = end;
}

static bool is_named(const char *name)
{
	return text__after(name, "[anon:") || text__after(name, "[anon_shmem:");
}

/* Shared and huge anonymous memory, for which the kernel makes up a file. */
static bool has_hidden_file(const char *name)
{
	return text__after(name, "/dev/zero") || text__after(name, "/anon_hugepage");
}

bool anon_map__is_anonymous(const char *name)
{
	return !strcmp(name, "//anon") || !strcmp(name, "[heap]") || !strcmp(name, "[stack]") ||
	       is_named(name) || has_hidden_file(name);
}

void anon_map__map(struct anon_map *anon_map, const struct mmap_record *mmap, const char *name)
{
	u64 start = mmap->start, end = start + mmap->length;
	bool is_data = false;

	if (end <= start)
		return;
	if (!strcmp(name, "//anon")) {
		map_private(anon_map, (struct extent){ start, end, mmap->prot });
		anon_map->data_file = NULL;
		return;
	}

	extents__clear(&anon_map->areas, start, end);
	if (!strcmp(name, "[heap]")) {
		map_heap(anon_map, start, end);
	} else if (!strcmp(name, "[stack]")) {
		grow_role(anon_map, &anon_map->stack, REGION_STACK, start, end);
	} else if (is_named(name)) {
		map_named(anon_map, start, end, name);
	} else if (has_hidden_file(name)) {
		struct region model = { REGION_UNNAMED, .start = start, .end = end };

		if (mmap->flags & MAP_SHARED)
			model.kind = REGION_SHARED;
		extents__set(&anon_map->pieces, start, end, add_region(anon_map, model));
	} else {
		map_file(anon_map, mmap, name);
		is_data = mmap->prot & PROT_WRITE && !(mmap->flags & MAP_SHARED) &&
			  (mmap->offset || anon_map->fresh);
	}
	anon_map->data_file = is_data ? name : NULL;
	anon_map->data_end = end;
}

struct region *anon_map__find(struct anon_map *anon_map, u64 address)
{
	struct extent *piece = extents__find(&anon_map->pieces, address);
	struct region *region = piece ? piece_region(anon_map, piece) : NULL;

	if (piece && !extents__find(&anon_map->used, address))
		extents__set(&anon_map->used, piece->start, piece->end, 0);
	/* A reservation stays one, so that it can still be told for a guard or an arena's room. */
	if (piece && !region)
		return region_at(anon_map, unnamed_region(anon_map, piece, 0));
	return region;
}

void anon_map__claim_stack(struct anon_map *anon_map, s32 tid, u64 pointer)
{
	struct extent *piece = extents__find(&anon_map->pieces, pointer);
	struct region *region = piece ? piece_region(anon_map, piece) : NULL;
	const struct extent *guard;

	if (!region || region->tid == tid ||
	    (region->summed && region->kind == REGION_THREAD_STACK))
		return;
	/* The C library keeps the stacks of threads that have ended, and gives them to new ones. */
	if (region->kind == REGION_THREAD_STACK) {
		piece->value = unnamed_region(anon_map, piece, tid);
		return;
	}
	if (region->kind != REGION_UNNAMED)
		return;
	guard = extents__find(&anon_map->pieces, piece->start - 1);
	if (piece->end - pointer <= UNGUARDED_STACK_DEPTH ||
	    (guard && guard->value == PIECE_RESERVED && guard->end - guard->start <= MIB)) {
		if (region->summed) {
			piece->value = unnamed_region(anon_map, piece, tid);
			return;
		}
		region->kind = REGION_THREAD_STACK;
		region->tid = tid;
	}
}
