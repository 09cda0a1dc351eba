// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "binary/binaries.h"
#include "binary/jit/code.h"
#include "tests/unit/unit.h"
#include "unwind/expression.h"

#define OP(name, ...)                                           \
	{                                                       \
		.atom = DW_OP_##name, .number = __VA_ARGS__ + 0 \
	}

static const char *name_at(const struct symbols *symbols, u64 place)
{
	const struct symbol_entry *entry = symbols__find(symbols, place);

	return entry ? entry->symbol.raw_name : "";
}

START_TEST(symbols_nest_and_leave_gaps)
{
	struct symbols symbols = {};

	symbols__add(&symbols, 1ULL << 40, 8, "far", STB_LOCAL);
	symbols__add(&symbols, 100, 100, "outer", STB_GLOBAL);
	symbols__add(&symbols, 120, 10, "inner", STB_LOCAL);
	symbols__add(&symbols, 150, 999, "inner_label", STB_LOCAL)->sizeless = true;
	symbols__add(&symbols, 300, 999, "label", STB_LOCAL)->sizeless = true;
	symbols__add(&symbols, 400, 1, "after", STB_LOCAL);
	symbols__finish(&symbols);
	ck_assert_str_eq(name_at(&symbols, 99), "");
	ck_assert_str_eq(name_at(&symbols, 129), "inner");
	ck_assert_str_eq(name_at(&symbols, 130), "outer");
	ck_assert_str_eq(name_at(&symbols, 199), "outer");
	ck_assert_str_eq(name_at(&symbols, 200), "");
	ck_assert_str_eq(name_at(&symbols, 399), "label");
	ck_assert_str_eq(name_at(&symbols, 401), "");
	ck_assert_str_eq(name_at(&symbols, (1ULL << 40) + 7), "far");
	symbols__exit(&symbols);
}
END_TEST

START_TEST(the_best_alias_is_kept)
{
	struct symbols symbols = {};

	symbols__add(&symbols, 10, 5, "weak", STB_WEAK);
	symbols__add(&symbols, 10, 5, "__local", STB_LOCAL);
	symbols__add(&symbols, 20, 5, "local", STB_LOCAL);
	symbols__add(&symbols, 20, 5, "__global", STB_GLOBAL);
	symbols__add(&symbols, 30, 5, "__underscored", STB_GLOBAL);
	symbols__add(&symbols, 30, 5, "short", STB_GLOBAL);
	symbols__add(&symbols, 30, 5, "longest", STB_GLOBAL);
	symbols__add(&symbols, 30, 5, "a_mere_label", STB_GLOBAL)->sizeless = true;
	symbols__finish(&symbols);
	ck_assert_str_eq(name_at(&symbols, 10), "__local");
	ck_assert_str_eq(name_at(&symbols, 20), "__global");
	ck_assert_str_eq(name_at(&symbols, 30), "longest");
	symbols__exit(&symbols);
}
END_TEST

START_TEST(jit_codes_agree_with_a_scan)
{
	struct jit_codes codes;
	u64 seed = 3;

	jit_codes__init(&codes);
	for (u64 time = 0; time < 300; time++)
		jit_codes__add(&codes, unit__random(&seed) % 200000,
			       1 + unit__random(&seed) % (time % 50 ? 3000 : 90000), time, "code");
	for (int i = 0; i < 3000; i++) {
		u64 address = unit__random(&seed) % 300000;
		long time = unit__random(&seed) % 300, last = time;

		while (last >= 0 && address - codes.all.items[last]->address >=
					    codes.all.items[last]->entry.symbol.size)
			last--;
		ck_assert_int_eq(jit_codes__find(&codes, address, time, NULL), last);
	}
	jit_codes__exit(&codes);
}
END_TEST

START_TEST(jitdump_may_arrive_in_any_two_pieces)
{
	static const u64 file[] = {
		0x14a695444,	 40, 0, 0,	0, /* the header */
		64ULL << 32,	 10, 0, 0x1000, 0x1000, 16,	1,  'f', /* a load at time 10 */
		64ULL << 32 | 1, 20, 0, 0x2000, 0x1000, 0x2000, 16, 1, /* a move at time 20 */
	};

	for (size_t cut = 0; cut <= sizeof(file); cut++) {
		struct jitdump dump = {};
		struct jit_codes codes;
		size_t done;

		jit_codes__init(&codes);
		done = jitdump__parse(&dump, &codes, cursor__over(file, cut));
		done += jitdump__parse(&dump, &codes,
				       cursor__over((u8 *)file + done, sizeof(file) - done));
		ck_assert_uint_eq(done, sizeof(file));
		ck_assert_int_eq(jit_codes__find(&codes, 0x2008, 19, NULL), -1);
		ck_assert_int_eq(jit_codes__find(&codes, 0x2008, 20, NULL), 1);
		ck_assert_str_eq(codes.all.items[1]->entry.symbol.raw_name, "f");
		jit_codes__exit(&codes);
	}
}
END_TEST

struct live {
	struct recording recording;
	struct notes notes;
	struct binaries *binaries;
};

static struct binary *live__map(struct live *live, struct mmap_record mmap)
{
	recording__init(&live->recording);
	notes__init(&live->notes, NULL);
	live->binaries =
		binaries__new(&live->recording, &(struct binaries_options){}, true, &live->notes);
	mmap.pid = getpid();
	return binaries__for_mapping(live->binaries, &mmap, PERF_RECORD_MISC_USER, 0);
}

static void live__exit(struct live *live)
{
	binaries__delete(live->binaries);
	notes__exit(&live->notes);
	recording__exit(&live->recording);
}

START_TEST(a_live_perf_map_grows)
{
	struct live live;
	struct binary *jit = live__map(&live, (struct mmap_record){ .name = "//anon" });
	int fd __autoclose =
		open(binary__path(jit), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
	const struct symbol *first, *half, *second;

	dprintf(fd, "1000 10 first\n2000 10 sec");
	first = binary__symbol(jit, 0x1000);
	half = binary__symbol(jit, 0x2000);
	dprintf(fd, "ond\n");
	second = binary__symbol(jit, 0x2000);
	unlink(binary__path(jit));
	ck_assert_str_eq(binary__symbol_name(jit, first), "first");
	ck_assert_ptr_null(half);
	ck_assert_str_eq(binary__symbol_name(jit, second), "second");
	live__exit(&live);
}
END_TEST

/* Evaluates with the stack pointer at 0x1000, where the words 7 and 0x1122 lie. */
static bool evaluate(const Dwarf_Op *ops, size_t count, u64 *result)
{
	static const u64 stack[] = { 7, 0x1122 };
	struct unwind_state state = { .arch = arch__find("x86_64"),
				      .stack_address = 0x1000,
				      .stack = cursor__over(stack, sizeof(stack)) };

	unwind_state__set(&state, state.arch->sp_slot, 0x1000);
	return expression__evaluate(ops, count, &state, 0x1008, result);
}

#define EVALUATE(result, ...) \
	evaluate((Dwarf_Op[]){ __VA_ARGS__ }, ARRAY_SIZE(((Dwarf_Op[]){ __VA_ARGS__ })), result)

START_TEST(expressions_give_known_values)
{
	u64 value;

	ck_assert(EVALUATE(&value, OP(breg7, 0), OP(deref), OP(lit3), OP(minus)));
	ck_assert_uint_eq(value, 4);
	ck_assert(EVALUATE(&value, OP(call_frame_cfa), OP(deref_size, 1)));
	ck_assert_uint_eq(value, 0x22);
	ck_assert(EVALUATE(&value, OP(consts, -9), OP(lit2), OP(div), OP(abs)));
	ck_assert_uint_eq(value, 4);
	/* 1 2 3 becomes 3 1 2. */
	ck_assert(EVALUATE(&value, OP(lit1), OP(lit2), OP(lit3), OP(rot), OP(drop), OP(shl)));
	ck_assert_uint_eq(value, 6);
	ck_assert(EVALUATE(&value, { DW_OP_lit5, 0, 0, 0 }, { DW_OP_lit1, 0, 0, 1 },
			   { DW_OP_bra, 1, 0, 2 }, { DW_OP_neg, 0, 0, 5 },
			   { DW_OP_plus_uconst, 2, 0, 6 }));
	ck_assert_uint_eq(value, 7);
}
END_TEST

START_TEST(bad_expressions_fail)
{
	u64 value, seed = 5;

	ck_assert(!EVALUATE(&value, OP(lit1), OP(plus)));
	ck_assert(!EVALUATE(&value, OP(lit1), OP(lit0), OP(mod)));
	ck_assert(!EVALUATE(&value, OP(breg3, 0)));
	ck_assert(!EVALUATE(&value, OP(breg7, 9), OP(deref)));
	ck_assert(!EVALUATE(&value, OP(skip, -3)));
	for (int i = 0; i < 20000; i++) {
		Dwarf_Op ops[6];

		for (size_t at = 0; at < ARRAY_SIZE(ops); at++)
			ops[at] = (Dwarf_Op){ at < 2 ? DW_OP_consts : unit__random(&seed) % 0x34,
					      -(unit__random(&seed) % 80), 0, at };
		evaluate(ops, ARRAY_SIZE(ops), &value);
	}
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, symbols_nest_and_leave_gaps);
	tcase_add_test(tests, the_best_alias_is_kept);
	tcase_add_test(tests, jit_codes_agree_with_a_scan);
	tcase_add_test(tests, jitdump_may_arrive_in_any_two_pieces);
	tcase_add_test(tests, a_live_perf_map_grows);
	tcase_add_test(tests, expressions_give_known_values);
	tcase_add_test(tests, bad_expressions_fail);
}
