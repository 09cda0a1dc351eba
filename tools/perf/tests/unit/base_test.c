// SPDX-License-Identifier: GPL-2.0-only
#include "base/cursor.h"
#include "base/names.h"
#include "base/out.h"
#include "base/text.h"
#include "tests/unit/unit.h"

START_TEST(table_agrees_with_an_array)
{
	u64 model[512] = {}, seed = 1, live = 0, *value;
	struct table table;

	table__init(&table, sizeof(u64), sizeof(u64));
	for (u64 step = 1; step < 20000; step++) {
		u64 index = unit__random(&seed) % ARRAY_SIZE(model), key = index << 40;

		value = table__find(&table, &key);
		ck_assert_uint_eq(value ? *value : 0, model[index]);
		if (unit__random(&seed) % 3) {
			*(u64 *)table__get(&table, &key, NULL) = step;
			model[index] = step;
		} else {
			ck_assert(table__remove(&table, &key) == !!model[index]);
			model[index] = 0;
		}
	}
	table__for_each(&table, value) {
		ck_assert_uint_eq(*value, model[*(const u64 *)table__key(&table, value) >> 40]);
		live++;
	}
	ck_assert_uint_eq(live, table.count);
	table__exit(&table);
}
END_TEST

START_TEST(equal_names_have_one_address)
{
	struct names names = {};
	const char *first = names__intern(&names, "name 7");

	for (int i = 0; i < 1000; i++)
		names__format(&names, "name %d", i);
	ck_assert_ptr_eq(names__intern_bytes(&names, "name 77", 6), first);
	ck_assert_uint_eq(names.count, 1000);
	names__exit(&names);
}
END_TEST

START_TEST(cursor_stays_within_its_bytes)
{
	struct cursor cursor = cursor__over("\1\1\0ab", 5);

	ck_assert_uint_eq(cursor__u16(&cursor), 0x101);
	ck_assert_str_eq(cursor__string(&cursor), "");
	ck_assert(!cursor.overrun);
	ck_assert_ptr_null(cursor__string(&cursor));
	ck_assert_uint_eq(cursor__u8(&cursor), 0);
	ck_assert(cursor.overrun);

	cursor = cursor__over("12345678", 8);
	ck_assert_ptr_null(cursor__take_array(&cursor, 1ULL << 61, 8));
}
END_TEST

START_TEST(outside_text_stays_text)
{
	const char *hostile = "caf\xc3\xa9\n\x1b[\xc2\x9b\xff\xe2\x82";
	struct out out = OUT_MEMORY;

	ck_assert_uint_eq(out__text(&out, hostile), 33);
	ck_assert_uint_eq(out__text_width(hostile), 33);
	ck_assert_str_eq(out__terminate(&out), "caf\xc3\xa9\\x0a\\x1b[\\xc2\\x9b\\xff\\xe2\\x82");
	out__exit(&out);
}
END_TEST

START_TEST(numbers_print_as_printf_prints_them)
{
	struct out out = OUT_MEMORY;

	out__decimal(&out, U64_MAX, 3, ' ');
	out__hex(&out, 0xab, 4, ' ');
	out__decimal(&out, 0, 2, '0');
	ck_assert_str_eq(out__terminate(&out), "18446744073709551615  ab00");
	out__format(&out, "%300d", 1);
	ck_assert_uint_eq(strlen(out__terminate(&out)), 326);
	out__exit(&out);
}
END_TEST

START_TEST(durations_are_exact)
{
	static const struct {
		const char *text;
		u64 ns;
	} good[] = {
		{ "2", 2000000 },  { "0.1", 100000 },	    { ".000001", 1 },
		{ "50us", 50000 }, { "1.5 s", 1500000000 }, { "\xef\xbb\xbf 3\r\n", 3000000 },
	};
	static const char *const bad[] = {
		"", ".", "-1", "1,5", "1e3", "nan", "ms", "99999999999s"
	};
	struct error err;
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ck_assert_int_eq(text__parse_duration(good[i].text, NSEC_PER_MSEC, &ns, &err), 0);
		ck_assert_uint_eq(ns, good[i].ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ck_assert_int_eq(text__parse_duration(bad[i], NSEC_PER_MSEC, &ns, &err), -1);
		ck_assert_int_eq(err.status, STATUS_USAGE);
	}
}
END_TEST

START_TEST(whole_numbers_do_not_wrap)
{
	struct error err;
	u64 value;

	ck_assert_int_eq(text__parse_u64("0xffffffffffffffff", &value, &err), 0);
	ck_assert_uint_eq(value, U64_MAX);
	ck_assert_int_eq(text__parse_u64("18446744073709551616", &value, &err), -1);
	ck_assert_int_eq(text__parse_u64("12 3", &value, &err), -1);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, table_agrees_with_an_array);
	tcase_add_test(tests, equal_names_have_one_address);
	tcase_add_test(tests, cursor_stays_within_its_bytes);
	tcase_add_test(tests, outside_text_stays_text);
	tcase_add_test(tests, numbers_print_as_printf_prints_them);
	tcase_add_test(tests, durations_are_exact);
	tcase_add_test(tests, whole_numbers_do_not_wrap);
}
