// SPDX-License-Identifier: GPL-2.0-only
#include "process/threads.h"
#include "unit.h"

#define SPACES 4
#define ADDRESSES 200

/* The naive model: for each address, which mmap() put it there and at what offset. */
struct cell {
	u64 inode; /* 0 if unmapped */
	u64 offset;
};

static void compare_with_model(const struct space *space, const struct cell *cells)
{
	size_t count = 0;

	for (u64 address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = space__find(space, address);
		const struct cell *cell = &cells[address];
		bool starts = !address || cell[-1].inode != cell->inode;
		bool ends = address + 1 == ADDRESSES || cell[1].inode != cell->inode;

		if (found ? found->inode != cell->inode ||
				    found->offset + address - found->start != cell->offset ||
				    (found->start == address) != starts ||
				    (found->end == address + 1) != ends :
			    cell->inode != 0)
			ck_abort_msg("the space and the model differ at %llu", address);
		count += starts && cell->inode;
	}
	if (space__count(space) != count)
		ck_abort_msg("the space counts %zu mappings, and the model %zu",
			     space__count(space), count);
}

START_TEST(spaces_follow_a_naive_model)
{
	struct cell cells[SPACES][ADDRESSES] = {};
	struct space *spaces[SPACES];
	u64 generations = 0, seed = 1 + _i;

	for (int i = 0; i < SPACES; i++)
		spaces[i] = space__new(&generations);
	for (u64 step = 1; step < 1000; step++) {
		u64 one = unit__random(&seed) % SPACES, other = unit__random(&seed) % SPACES;
		u64 start = unit__random(&seed) % ADDRESSES, kind = unit__random(&seed) % 100;
		u64 length = unit__random(&seed) % (kind % 8 ? 8 : ADDRESSES);
		const struct mapping mapping = { start, min_u64(start + length, ADDRESSES),
						 step * 1000, .inode = step };

		if (kind == 0) {
			space__assign(spaces[one], NULL);
			memset(cells[one], 0, sizeof(cells[one]));
		} else if (kind < 10) {
			space__assign(spaces[one], spaces[other]);
			memmove(cells[one], cells[other], sizeof(cells[one]));
		} else {
			space__add(spaces[one], &mapping);
			for (u64 at = start; at < mapping.end; at++)
				cells[one][at] = (struct cell){ step, mapping.offset + at - start };
		}
		for (int i = 0; i < SPACES; i++)
			compare_with_model(spaces[i], cells[i]);
		if (space__generation(spaces[one]) == space__generation(spaces[other]))
			ck_assert_mem_eq(cells[one], cells[other], sizeof(cells[one]));
	}
	for (int i = 0; i < SPACES; i++)
		space__delete(spaces[i]);
}

START_TEST(data_mappings_change_the_code_generation_only_by_covering_code)
{
	u64 generations = 0, before;
	struct space *space = space__new(&generations);

	space__add(space, &(struct mapping){ 100, 200, .binary = (struct binary *)&before });
	before = space__code_generation(space);
	space__add(space, &(struct mapping){ 200, 300, .name = "//anon" });
	space__add(space, &(struct mapping){ 220, 240, .name = "[stack]" });
	ck_assert_uint_eq(space__code_generation(space), before);
	ck_assert_str_eq(space__find(space, 219)->name, "//anon");
	ck_assert_str_eq(space__find(space, 240)->name, "//anon");
	space__add(space, &(struct mapping){ 199, 210, .name = "//anon" });
	ck_assert_uint_ne(space__code_generation(space), before);
	space__delete(space);
}

START_TEST(a_gap_reaches_to_its_neighbours_or_the_given_ends)
{
	u64 generations = 0, start = 0, end = 1000;
	struct space *space = space__new(&generations);

	for (u64 at = 100; at < 2000; at += 100)
		space__add(space, &(struct mapping){ .start = at, .end = at + 10 });
	space__narrow_to_gap(space, 510, &start, &end);
	ck_assert(start == 510 && end == 600);
	start = 520;
	end = 590;
	space__narrow_to_gap(space, 550, &start, &end);
	ck_assert(start == 520 && end == 590);
	space__delete(space);
}

/* Linux hands out addresses downwards. A copy or a shift for each would take 10^10 steps. */
START_TEST(many_mappings_with_a_fork_after_each)
{
	const u64 count = 100000;
	u64 generations = 0, wrong = 0;
	struct space *space = space__new(&generations), *child = space__new(&generations);

	for (u64 i = count; i; i--) {
		space__assign(child, space);
		space__add(space, &(struct mapping){ 2 * i, 2 * i + 1, .inode = i });
	}
	for (u64 i = 1; i <= count; i++)
		wrong += space__find(space, 2 * i)->inode != i || space__find(space, 2 * i + 1);
	ck_assert_uint_eq(wrong, 0);
	ck_assert_ptr_null(space__find(child, 2));
	ck_assert_ptr_nonnull(space__find(child, 4));
	space__delete(space);
	space__delete(child);
}

START_TEST(exited_threads_are_kept_for_a_while_and_then_forgotten)
{
	u64 generations = 0, time = NSEC_PER_SEC;
	struct threads *threads = threads__new(&generations);
	size_t most = 0;

	threads__rename(threads, &(struct comm_record){ 1, 1, false, "parent" }, time);
	for (s32 id = 2; id < 7002; id++, time += 10 * NSEC_PER_MSEC) {
		const struct task_record task = { id < 5002 ? id : 1, 1, id, 1, time };

		threads__fork(threads, &task, true);
		threads__exit(threads, &task);
		most = max_u64(most, threads__count(threads));
	}
	ck_assert_uint_lt(most, 300);
	ck_assert_str_eq(threads__get(threads, 1, 6900)->comm, "parent");
	ck_assert_str_eq(threads__get(threads, 2, 2)->comm, ":2");
	threads__delete(threads);
}

START_TEST(threads_that_exit_at_once_all_keep_their_names)
{
	u64 generations = 0;
	struct threads *threads = threads__new(&generations);

	threads__rename(threads, &(struct comm_record){ 1, 1, false, "pool" }, 1);
	for (s32 tid = 2; tid < 2002; tid++)
		threads__fork(threads, &(struct task_record){ 1, 1, tid, 1, 2 }, true);
	for (s32 tid = 1; tid < 2002; tid++)
		threads__exit(threads, &(struct task_record){ 1, 1, tid, 1, NSEC_PER_SEC + tid });
	ck_assert_str_eq(threads__get(threads, 1, 2)->comm, "pool");
	threads__delete(threads);
}

void unit__add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, spaces_follow_a_naive_model, 0, 3);
	tcase_add_test(tests, data_mappings_change_the_code_generation_only_by_covering_code);
	tcase_add_test(tests, a_gap_reaches_to_its_neighbours_or_the_given_ends);
	tcase_add_test(tests, many_mappings_with_a_fork_after_each);
	tcase_add_test(tests, exited_threads_are_kept_for_a_while_and_then_forgotten);
	tcase_add_test(tests, threads_that_exit_at_once_all_keep_their_names);
}
