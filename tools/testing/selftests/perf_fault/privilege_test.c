// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user may trace their own user-mode faults, and learns nothing about the
 * kernel's addresses from them.
 */
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 16
#define PAGE_SIZES (PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

/* Never mapped, though it could be. On powerpc that is so only of the kernel's own regions. */
#ifdef __powerpc64__
#define UNMAPPED_KERNEL_ADDRESS 0xc00000fffffff000
#else
#define UNMAPPED_KERNEL_ADDRESS (-4096UL)
#endif

/* Only root can tell the test where the kernel is. */
static uintptr_t kernel_text(void)
{
	uintptr_t address = 0;
	char line[512];
	FILE *symbols;

	require_root();
	symbols = fopen("/proc/kallsyms", "r");
	while (symbols && !address && fgets(line, sizeof(line), symbols))
		if (strstr(line, " T schedule\n"))
			address = strtoul(line, NULL, 16);
	if (!address)
		skip("needs the addresses in /proc/kallsyms");
	fclose(symbols);
	return address;
}

static void user_sees_own_user_mode_faults_only(void)
{
	const struct scenario *touch = scenario__find("first-touch");
	const struct scenario *in_read = scenario__find("kernel-read");
	struct arena user, kernel;
	struct samples exits;
	struct event ended;

	drop_privilege();
	ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	user = scenario__prepare(touch, FAULTS);
	kernel = scenario__prepare(in_read, FAULTS);
	scenario__run(touch, &user);
	scenario__run(in_read, &kernel);

	check_eq(event__samples(&ended, &user).count, FAULTS);
	check_eq(event__samples(&ended, &kernel).count, 0);
	exits = event__samples(&ended, NULL);
	for (size_t i = 0; i < exits.count; i++)
		check(exits.at[i].raw.access & PERF_FAULT_ACCESS_USER);
}

static void check_denied(struct perf_event_attr attr, pid_t pid, int cpu)
{
	check(open_attr(attr, pid, cpu) < 0);
	check(errno == EACCES || errno == EPERM);
}

static void user_is_denied_the_rest(void)
{
	static const char *const names[] = { "page_fault_entry", "page_fault_exit",
					     "page_fault_time" };

	drop_privilege();
	for (size_t t = 0; t < COUNT_OF(names); t++) {
		struct perf_event_attr attrs[] = {
			fault_attr(names[t], PERF_SAMPLE_RAW),
			fault_attr(names[t], 0),
		};

		for (size_t i = 0; i < COUNT_OF(attrs); i++) {
			close(must(open_attr(attrs[i], 0, -1)));
			check_denied(attrs[i], 1, -1);
			check_denied(attrs[i], -1, 0);
			attrs[i].exclude_kernel = 0;
			check_denied(attrs[i], 0, -1);
		}
	}
}

static struct sample fault_on(uintptr_t address, bool jump)
{
	struct event ended =
		event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW | PAGE_SIZES));
	struct arena place = { .base = (char *)address, .stride = 1, .count = 1 };
	struct samples exits;

	abandon_access_on(SIGSEGV);
	ABANDONED(jump ? ((void (*)(void))address)() : load(address));
	exits = event__samples(&ended, &place);
	check_eq(exits.count, 1);
	return *exits.at;
}

static void check_alike(bool jump)
{
	uintptr_t text = kernel_text();
	struct sample mapped, unmapped;

	drop_privilege();
	mapped = fault_on(text, jump);
	unmapped = fault_on(UNMAPPED_KERNEL_ADDRESS, jump);

	check_eq(mapped.raw.result, PERF_FAULT_RESULT_SIGSEGV);
	check_eq(mapped.raw.result, unmapped.raw.result);
	check_eq(mapped.raw.cause, unmapped.raw.cause);
	check_eq(mapped.raw.access, unmapped.raw.access);
	check_eq(mapped.raw.retries, unmapped.raw.retries);
	check_eq(mapped.raw.common.flags, unmapped.raw.common.flags);
	check_eq(mapped.data_page_size, 0);
	check_eq(unmapped.data_page_size, 0);
	check_eq(mapped.code_page_size, jump ? 0 : page_size());
	check_eq(unmapped.code_page_size, mapped.code_page_size);
}

static void reads_of_kernel_addresses_look_alike(void)
{
	check_alike(false);
}

static void jumps_to_kernel_addresses_look_alike(void)
{
	check_alike(true);
}

/* Returns errno, or 0 if a counting event takes the filter. */
static int try_filter(const char *filter)
{
	struct event event = event__open(fault_attr("page_fault_entry", 0));

	return ioctl(event.fd, PERF_EVENT_IOC_SET_FILTER, filter) ? errno : 0;
}

static void function_filters_need_privilege(void)
{
	char in_text[64];

	snprintf(in_text, sizeof(in_text), "ip.function == %#lx", kernel_text());
	check_eq(try_filter("address.function == schedule"), 0);
	check_eq(try_filter(in_text), 0);
	check_eq(try_filter("ip.function == 0x1000"), EINVAL);

	drop_privilege();
	check_eq(try_filter("address.function == schedule"), EACCES);
	check_eq(try_filter(in_text), EACCES);
	check_eq(try_filter("ip.function == 0x1000"), EACCES);
	check_eq(try_filter("ip == 0x1000"), 0);
}

/* Their error code tells a mapped kernel address from an unmapped one. */
static void x86_exits_stay_closed_to_users(void)
{
#ifdef __x86_64__
	const struct scenario *touch = scenario__find("first-touch");
	struct perf_event_attr attr;
	struct event counter;
	struct arena arena;

	require_root();
	attr = tracefs_attr("page_fault_user_exit", PERF_SAMPLE_RAW);
	attr.exclude_kernel = 1;
	drop_privilege();
	check_denied(attr, 0, -1);

	attr.sample_type = 0;
	attr.sample_period = 0;
	counter = event__open(attr);
	arena = scenario__prepare(touch, FAULTS);
	scenario__run(touch, &arena);
	check_eq(event__count(&counter), 0);
#else
	skip("is for x86 only");
#endif
}

int main(void)
{
	static const struct test tests[] = {
		TEST(user_sees_own_user_mode_faults_only),
		TEST(user_is_denied_the_rest),
		TEST(reads_of_kernel_addresses_look_alike),
		TEST(jumps_to_kernel_addresses_look_alike),
		TEST(function_filters_need_privilege),
		TEST(x86_exits_stay_closed_to_users),
	};

	return run_tests(tests, COUNT_OF(tests));
}
