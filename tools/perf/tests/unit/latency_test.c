// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/latency.h"
#include "base/units.h"
#include "tests/unit/unit.h"

START_TEST(few_durations_give_exact_percentiles)
{
	struct latency latency = {};

	for (u64 i = 200; i; i--)
		latency__add(&latency, 1001 * i);
	ck_assert_uint_eq(latency__percentile(&latency, 50), 100100);
	ck_assert_uint_eq(latency__percentile(&latency, 99), 198198);
	latency__exit(&latency);
}
END_TEST

START_TEST(many_durations_are_within_one_percent)
{
	struct latency small = {}, large = {};
	const u64 count = 100000;

	for (u64 i = 1; i <= count; i++)
		latency__add(i % 100 ? &large : &small, i * i);
	latency__absorb(&small, &large);
	ck_assert_uint_eq(small.count, count);
	ck_assert_uint_eq(small.total_ns, count * (count + 1) * (2 * count + 1) / 6);
	ck_assert_uint_eq(small.max_ns, count * count);
	for (u64 percent = 1; percent <= 100; percent++) {
		double truth = 1e6 * (double)(percent * percent);

		ck_assert_double_eq_tol((double)latency__percentile(&small, percent), truth,
					truth / 100);
	}
	latency__add(&small, U64_MAX);
	latency__exit(&small);
}
END_TEST

START_TEST(quantities_keep_three_digits)
{
	static const struct {
		u64 ns;
		const char *text;
	} times[] = { { 999, "999 ns" },
		      { 1250, "1.25 us" },
		      { 999600, "1.00 ms" },
		      { 31040000, "31.0 ms" },
		      { 4000 * NSEC_PER_SEC, "4000 s" } };
	struct quantity quantity;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		quantity = units__time(times[i].ns);
		ck_assert_str_eq(quantity.text, times[i].text);
	}
	quantity = units__size(3000 * 4096ULL);
	ck_assert_str_eq(quantity.text, "11.7M");
	quantity = units__count(U64_MAX);
	ck_assert_str_eq(quantity.text, "18,446,744,073,709,551,615");
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, few_durations_give_exact_percentiles);
	tcase_add_test(tests, many_durations_are_within_one_percent);
	tcase_add_test(tests, quantities_keep_three_digits);
}
