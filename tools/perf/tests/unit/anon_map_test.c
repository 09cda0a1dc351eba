// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "faults/memory/anon_map.h"
#include "tests/unit/unit.h"

#define RW (PROT_READ | PROT_WRITE)
#define BASE 0x7f0000000000ULL

struct fixture {
	struct region_pool pool;
	struct anon_map anon_map;
};

static struct anon_map *fixture__init(struct fixture *fixture)
{
	region_pool__init(&fixture->pool);
	anon_map__init(&fixture->anon_map, &fixture->pool, 7, "test", NULL);
	return &fixture->anon_map;
}

static void fixture__exit(struct fixture *fixture)
{
	anon_map__exit(&fixture->anon_map);
	region_pool__exit(&fixture->pool);
}

static void map(struct anon_map *anon_map, u64 start, u64 end, u32 prot, const char *name)
{
	anon_map__map(anon_map,
		      &(struct mmap_record){ .start = start, .length = end - start, .prot = prot },
		      name);
}

START_TEST(extents_agree_with_an_array)
{
	struct extents extents = {};
	u32 model[200] = {};
	u64 seed = 1;

	for (u32 step = 1; step < 2000; step++) {
		u64 start = unit__random(&seed) % 170, end = start + unit__random(&seed) % 30;
		u32 value = step % 4 ? step : 0;

		if (value)
			extents__set(&extents, start, end, value);
		else
			extents__clear(&extents, start, end);
		while (start < end)
			model[start++] = value;
		for (u64 i = 0; i < ARRAY_SIZE(model); i++) {
			const struct extent *found = extents__find(&extents, i);

			if ((found ? found->value : 0) != model[i])
				ck_abort_msg("step %u, address %llu", step, i);
		}
	}
	extents__exit(&extents);
}
END_TEST

START_TEST(a_reused_address_takes_its_new_size)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);
	const struct region *first, *second;

	map(anon_map, BASE, BASE + MIB, RW, "//anon");
	map(anon_map, BASE - 4 * MIB, BASE + MIB, RW, "//anon");
	first = anon_map__find(anon_map, BASE - 1);
	map(anon_map, BASE - 3 * MIB, BASE + MIB, RW, "//anon");
	second = anon_map__find(anon_map, BASE - 1);
	ck_assert_uint_eq(first->end - first->start, 4 * MIB);
	ck_assert_uint_eq(second->end - second->start, 3 * MIB);
	map(anon_map, BASE - 3 * MIB, BASE + MIB, RW, "//anon");
	ck_assert_ptr_eq(anon_map__find(anon_map, BASE - 1), second);
	ck_assert_uint_eq(anon_map__find(anon_map, BASE)->start, BASE);
}
END_TEST

START_TEST(an_arena_stays_one_region_as_it_grows)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);
	const struct region *arena;

	map(anon_map, BASE, BASE + 64 * MIB, PROT_NONE, "//anon");
	map(anon_map, BASE, BASE + MIB, RW, "//anon");
	arena = anon_map__find(anon_map, BASE);
	map(anon_map, BASE, BASE + 2 * MIB, RW, "//anon");
	ck_assert_ptr_eq(anon_map__find(anon_map, BASE + MIB), arena);
	ck_assert_uint_eq(arena->end, BASE + 2 * MIB);
}
END_TEST

START_TEST(a_cached_stack_goes_to_its_next_thread)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);
	const struct region *first;

	map(anon_map, BASE - 4096, BASE + 8 * MIB, PROT_NONE, "//anon");
	map(anon_map, BASE, BASE + 8 * MIB, RW, "//anon");
	first = anon_map__find(anon_map, BASE + 7 * MIB);
	anon_map__claim_stack(anon_map, 11, BASE + MIB);
	anon_map__claim_stack(anon_map, 12, BASE + MIB);
	ck_assert_int_eq(first->tid, 11);
	ck_assert_int_eq(anon_map__find(anon_map, BASE)->tid, 12);
}
END_TEST

START_TEST(a_coroutine_does_not_make_its_heap_a_stack)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);

	map(anon_map, BASE, BASE + 64 * MIB, RW, "//anon");
	anon_map__claim_stack(anon_map, 11, BASE + MIB);
	ck_assert_int_eq(anon_map__find(anon_map, BASE)->kind, REGION_UNNAMED);
}
END_TEST

START_TEST(a_late_name_covers_earlier_faults)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);
	const struct region *region;

	map(anon_map, BASE, BASE + MIB, RW, "//anon");
	region = anon_map__find(anon_map, BASE);
	map(anon_map, BASE, BASE + MIB, RW, "[anon:cache]");
	ck_assert_int_eq(region->kind, REGION_NAMED);
	ck_assert_ptr_eq(anon_map__find(anon_map, BASE), region);
}
END_TEST

START_TEST(a_late_name_covers_a_childs_faults_in_any_number_of_pieces)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *parent = fixture__init(&fixture);
	struct anon_map child __cleanup(anon_map__exit);
	const struct region *first, *last, *outside, *parents;
	u64 end = BASE + _i * MIB;

	for (u64 start = BASE; start <= end; start += MIB)
		map(parent, start, start + MIB, RW, "//anon");
	parents = anon_map__find(parent, end - 1);
	anon_map__init(&child, &fixture.pool, 8, "test", parent);
	first = anon_map__find(&child, BASE);
	last = anon_map__find(&child, end - 1);
	outside = anon_map__find(&child, end);
	map(&child, BASE, end, RW, "[anon:cache]");

	ck_assert_pstr_eq(first->name, "[anon:cache]");
	ck_assert_pstr_eq(last->name, "[anon:cache]");
	ck_assert_pstr_eq(anon_map__find(&child, BASE + MIB)->name, "[anon:cache]");
	ck_assert_int_eq(outside->kind, REGION_UNNAMED);
	ck_assert_int_eq(parents->kind, REGION_UNNAMED);
}
END_TEST

START_TEST(the_kernel_corrects_a_wrong_guess_at_the_heap)
{
	struct fixture fixture __cleanup(fixture__exit);
	struct anon_map *anon_map = fixture__init(&fixture);
	const struct region *guess, *heap;

	anon_map->fresh = true;
	map(anon_map, 4 * MIB, 5 * MIB, PROT_READ, "/bin/test");
	map(anon_map, 9 * MIB + 4096, 10 * MIB, RW, "//anon");
	guess = anon_map__find(anon_map, 10 * MIB - 1);
	ck_assert_int_eq(guess->kind, REGION_HEAP);
	map(anon_map, 20 * MIB, 21 * MIB, RW, "//anon");
	heap = anon_map__find(anon_map, 20 * MIB);
	map(anon_map, 20 * MIB, 22 * MIB, RW, "[heap]");
	ck_assert_int_eq(guess->kind, REGION_UNNAMED);
	ck_assert_int_eq(heap->kind, REGION_HEAP);
	ck_assert_ptr_eq(anon_map__find(anon_map, 21 * MIB), heap);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, extents_agree_with_an_array);
	tcase_add_test(tests, a_reused_address_takes_its_new_size);
	tcase_add_test(tests, an_arena_stays_one_region_as_it_grows);
	tcase_add_test(tests, a_cached_stack_goes_to_its_next_thread);
	tcase_add_test(tests, a_coroutine_does_not_make_its_heap_a_stack);
	tcase_add_test(tests, a_late_name_covers_earlier_faults);
	/* On both sides of the most pieces that a named area keeps. */
	tcase_add_loop_test(tests, a_late_name_covers_a_childs_faults_in_any_number_of_pieces, 64,
			    67);
	tcase_add_test(tests, the_kernel_corrects_a_wrong_guess_at_the_heap);
}
