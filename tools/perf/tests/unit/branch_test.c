// SPDX-License-Identifier: GPL-2.0-only
#include "arch/branch_kind.h"
#include "capture/ring/aux_area.h"
#include "event/put.h"
#include "tests/unit/unit.h"

#define AREA_SIZE (64 * 1024UL)
#define TRAILER 0x1122334455667788ULL

START_TEST(x86_branches_have_their_kinds)
{
	static const struct {
		const char *code;
		enum branch_kind kind;
	} cases[] = {
		{ "\xe8", BRANCH_CALL },
		{ "\x41\xff\xd4", BRANCH_CALL },
		{ "\xf3\xc3", BRANCH_RETURN },
		{ "\x3e\xff\xe0", BRANCH_JUMP },
		{ "\xf2\xe9", BRANCH_JUMP },
		{ "\x75", BRANCH_CONDITIONAL },
		{ "\x0f\x84", BRANCH_CONDITIONAL },
		{ "\x0f\x05", BRANCH_SYSCALL },
		{ "\xff\xc0", BRANCH_UNKNOWN },
		{ "\x66", BRANCH_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_int_eq(
			branch_kind__of_x86(cursor__over(cases[i].code, strlen(cases[i].code))),
			cases[i].kind);
}
END_TEST

/* Gives the size of the piece. Each word of the area holds its own position. */
static u64 check_piece(struct cursor *records, u64 offset, u64 flags)
{
	const struct perf_event_header *header = cursor__take(records, sizeof(*header));
	struct cursor body = cursor__split(records, header->size - sizeof(*header));
	struct aux_fields fields;

	cursor__copy(&body, &fields, sizeof(fields));
	ck_assert_uint_eq(fields.offset, offset);
	ck_assert_uint_eq(fields.flags, flags);
	ck_assert_uint_eq(fields.size % 24, 0);
	for (u64 at = offset; at < offset + fields.size; at += sizeof(u64))
		ck_assert_uint_eq(cursor__u64(&body), at % AREA_SIZE);
	ck_assert_uint_eq(cursor__u64(&body), TRAILER);
	ck_assert_uint_eq(body.left, 0);
	return fields.size;
}

START_TEST(a_large_stretch_that_wraps_comes_in_pieces)
{
	const struct aux_fields told = { 3 * AREA_SIZE - 16, 2500 * 24UL, PERF_AUX_FLAG_TRUNCATED };
	u64 *words __autofree = xmalloc(AREA_SIZE);
	struct out written __cleanup(out__exit) = OUT_MEMORY;
	struct aux_area area = { .data = (u8 *)words, .size = AREA_SIZE };
	struct perf_event_mmap_page control = {};
	struct ring ring = { .control = &control, .size = 4096 };
	struct ring_contents contents;
	struct cursor records;
	u64 size;

	for (u64 i = 0; i < AREA_SIZE / sizeof(u64); i++)
		words[i] = i * sizeof(u64);
	put__begin_record(&written, PERF_RECORD_AUX, 0);
	out__bytes(&written, &told, sizeof(told));
	put__u64(&written, TRAILER);
	put__end_record(&written, 0);
	ring.data = (u8 *)written.bytes;
	control.data_head = written.size;

	contents = aux_area__empty(&area, &ring, KEEP_ALL);
	records = cursor__over(contents.records, contents.size);
	size = check_piece(&records, told.offset, AUX_FLAG_CONTINUES);
	size += check_piece(&records, told.offset + size, PERF_AUX_FLAG_TRUNCATED);
	ck_assert_uint_eq(size, told.size);
	ck_assert_uint_eq(records.left, 0);
	ck_assert_uint_eq(control.aux_tail, told.offset + told.size);
	ck_assert(area.stalled);
	free(contents.records);

	/* Bytes whose record was lost must not block the area. */
	control.aux_head = control.aux_tail + 48;
	ck_assert_ptr_null(aux_area__empty(&area, &ring, KEEP_ALL).records);
	ck_assert_uint_eq(control.aux_tail, control.aux_head);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, x86_branches_have_their_kinds);
	tcase_add_test(tests, a_large_stretch_that_wraps_comes_in_pieces);
}
