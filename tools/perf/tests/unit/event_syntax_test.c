// SPDX-License-Identifier: GPL-2.0-only
/* Event lists, read against a sysfs and a tracefs that the tests make up. */
#include <errno.h>
#include <ftw.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_fault.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "request/event_syntax.h"
#include "request/sampling.h"
#include "event/tracing.h"
#include "tests/unit/unit.h"

#define PMUS "/sys/bus/event_source/devices/"
#define TRACEPOINTS "/sys/kernel/tracing/events/"

static char *root;
static struct events events;
static struct requests requests;
static struct error err;

static void put(const char *name, const char *text)
{
	char *path __autofree = xasprintf("%s%s", root, name);
	FILE *file;

	for (char *slash = path + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	ck_assert_ptr_nonnull(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

static void put_tracepoint(const char *system, const char *name, int id)
{
	char *id_path __autofree = xasprintf(TRACEPOINTS "%s/%s/id", system, name);
	char *path __autofree = xasprintf(TRACEPOINTS "%s/%s/format", system, name);
	char *text __autofree = xasprintf(
		"name: %s\nID: %d\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: \"%%d\", REC->pid",
		name, id);

	put(id_path, "0");
	put(path, text);
}

static void put_scheduler(void)
{
	put_tracepoint("sched", "sched_switch", 31);
	put_tracepoint("sched", "sched_wakeup", 32);
	put_tracepoint("irq", "softirq_entry", 33);
	put(TRACEPOINTS "sched/enable", "0");
}

static void set_up(void)
{
	root = xstrdup("/tmp/faultline-sysfs-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(root));
	put(PMUS "cpu/type", "4");
	put(PMUS "cpu/format/event", "config:0-7,32-35");
	put(PMUS "cpu/format/umask", "config:8-15");
	put(PMUS "cpu/format/edge", "config:18");
	put(PMUS "cpu/format/ldlat", "config1:0-15");
	put(PMUS "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
	put(PMUS "cpu/events/open-ended", "event=0x10,umask=?");
	put(PMUS "power/type", "11");
	put(PMUS "power/cpumask", "0,8");
	put(PMUS "power/format/event", "config:0-7");
	put(PMUS "power/events/energy-pkg", "event=0x02");
	put(PMUS "power/events/energy-pkg.scale", "2.5e-1");
	put(PMUS "power/events/energy-pkg.unit", "Joules");
	put(PMUS "uncore_imc_0/type", "20");
	put(PMUS "uncore_imc_1/type", "21");
	events__init(&events);
	requests__init(&requests, &events);
	requests.root = root;
}

static int remove_entry(const char *path, const struct stat *status __maybe_unused,
			int type __maybe_unused, struct FTW *place __maybe_unused)
{
	return remove(path);
}

static void tear_down(void)
{
	requests__exit(&requests);
	events__exit(&events);
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(root);
}

/* Gives the first request that the list added. */
static struct event_request *parse(const char *list, size_t expected)
{
	size_t before = requests.list.count;
	int result = event_syntax__parse(&requests, list, &err);

	ck_assert_msg(!result, "%s: %s", list, err.message);
	ck_assert_uint_eq(requests.list.count - before, expected);
	return &requests.list.items[before];
}

static void expect_refusal(const char *list, const char *words)
{
	ck_assert_msg(event_syntax__parse(&requests, list, &err), "%s was accepted", list);
	ck_assert_msg(strstr(err.message, words), "%s: %s", list, err.message);
}

static const struct {
	const char *text;
	u32 type;
	u64 config, config1, config2;
} encodings[] = {
	{ "cycles", PERF_TYPE_HARDWARE, 0, 0, 0 },
	{ "branch-misses:u", PERF_TYPE_HARDWARE, 5, 0, 0 },
	{ "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005, 0, 0 },
	{ "l1d-write-miss", PERF_TYPE_HW_CACHE, 0x10100, 0, 0 },
	{ "LLC-prefetches", PERF_TYPE_HW_CACHE, 0x202, 0, 0 },
	{ "r1a8:k", PERF_TYPE_RAW, 0x1a8, 0, 0 },
	{ "cpu/event=0x1c2,umask=3,edge/", 4, 0x1000403c2, 0, 0 },
	{ "cpu/r1a8/", 4, 0x1a8, 0, 0 },
	{ "cpu/config=7,config1=8,config2=9/u", 4, 7, 8, 9 },
	{ "cpu/mem-loads/", 4, 0x1cd, 3, 0 },
	{ "cpu/event=MEM-LOADS/", 4, 0x1cd, 3, 0 },
	{ "cpu/ldlat=4,mem-loads/pp", 4, 0x1cd, 4, 0 },
	{ "mem-loads:u", 4, 0x1cd, 3, 0 },
	{ "mem-loads/ldlat=16/", 4, 0x1cd, 16, 0 },
	{ "cpu/open-ended,umask=2/", 4, 0x210, 0, 0 },
	{ "mem:0x1000", PERF_TYPE_BREAKPOINT, 0, 0x1000, 4 },
	{ "mem:4096/8:w:u", PERF_TYPE_BREAKPOINT, 0, 0x1000, 8 },
	{ "mem:0x1000/2/period=5/u", PERF_TYPE_BREAKPOINT, 0, 0x1000, 2 },
};

START_TEST(events_are_encoded)
{
	const struct event *event = parse(encodings[_i].text, 1)->event;

	ck_assert_str_eq(event->name, encodings[_i].text);
	ck_assert_uint_eq(event->attr.type, encodings[_i].type);
	ck_assert_uint_eq(event->attr.config, encodings[_i].config);
	ck_assert_uint_eq(event->attr.config1, encodings[_i].config1);
	ck_assert_uint_eq(event->attr.config2, encodings[_i].config2);
}
END_TEST

static const char *const mistakes[][2] = {
	{ " , ", "empty" },
	{ "page-fault", "Did you mean 'page-faults'?" },
	{ "cycels:u", "Did you mean 'cycles'?" },
	{ "cpy/event=1/", "Did you mean 'cpu'?" },
	{ "cpu/umsk=1/", "Did you mean 'umask'?" },
	{ "cpu/zzzzzzzz=1/", "Its terms: edge, event, ldlat, umask" },
	{ "cpu/umask=0x100/", "too large for 'umask', whose most is 0xff" },
	{ "cpu/umask=-1/", "not a whole number" },
	{ "cpu/open-ended/", "needs a value for 'umask'" },
	{ "cpu/event=1", "closing '/'" },
	{ "cycles/overwrite/", "perf has the term 'overwrite'" },
	{ "cycles/period=0/", "above 0" },
	{ "cycles/umask=1/", "no term 'umask'" },
	{ "cycles:ux", "'x' is not a modifier" },
	{ "cycles:pppp", "ppp is as precise" },
	{ "iTLB-stores", "no event called" },
	{ "{cycles,cs", "closing '}'" },
	{ "{cycles,{cs}}", "cannot hold another" },
	{ "{}", "at least one" },
	{ "cs}", "closes no group" },
	{ "{cs,duration_time}", "cannot be in a group" },
	{ "mem:0x1000:wx", "r, w, rw or x" },
	{ "mem:main", "not a whole number" },
	{ "sched:sched_switch", "mount -t tracefs" },
	{ "sched:*", "mount -t tracefs" },
	{ "exceptions:page_fault_exit", "lacks the Faultline series" },
};

START_TEST(mistakes_are_explained)
{
	expect_refusal(mistakes[_i][0], mistakes[_i][1]);
}
END_TEST

START_TEST(pmus_bring_units_and_cpus)
{
	struct event_request *request = parse("power/energy-pkg/", 1);

	ck_assert_str_eq(request->unit, "Joules");
	ck_assert_double_eq(request->scale, 0.25);
	ck_assert(request->cpus.count == 2 && id_list__has(&request->cpus, 8));

	request = parse("imc/config=4/", 2);
	ck_assert_str_eq(request[1].event->name, "uncore_imc_1/config=4/");
	ck_assert_uint_eq(request[1].event->attr.type, 21);
}
END_TEST

START_TEST(each_kind_of_core_gets_its_own_event)
{
	struct event_request *request;

	put(PMUS "cpu_atom/type", "8");
	put(PMUS "cpu_atom/cpus", "4-7");
	put(PMUS "cpu_core/type", "4");
	put(PMUS "cpu_core/cpus", "0-3");
	request = parse("instructions:u,faults", 3);
	ck_assert_str_eq(request->event->name, "cpu_atom/instructions/u");
	ck_assert_uint_eq(request->event->attr.type, PERF_TYPE_HARDWARE);
	ck_assert_uint_eq(request->event->attr.config, 8ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	ck_assert_uint_eq(request[1].event->attr.config >> 32, 4);
}
END_TEST

START_TEST(groups_pass_on_their_modifiers)
{
	struct event_request *request = parse(
		"\xef\xbb\xbf cs ,\r\n pair{ cpu/event=1,name='a,b/c'/k , mem:0x10/8 }:uD, faults\r\n",
		4);

	ck_assert_str_eq(request[1].event->name, "a,b/c");
	ck_assert_str_eq(request[1].event->group_name, "pair");
	ck_assert_str_eq(request[3].event->name, "faults");
	ck_assert(request[2].event->leader == 1 && request[3].event->leader == 3);
	ck_assert(!request[1].event->attr.exclude_kernel && !request[1].event->attr.exclude_user);
	ck_assert(request[2].event->attr.exclude_kernel && !request[3].event->attr.exclude_kernel);
	ck_assert(request[1].event->attr.pinned && !request[2].event->attr.pinned);
	ck_assert_uint_eq(request[2].event->attr.bp_type, HW_BREAKPOINT_RW);
}
END_TEST

START_TEST(tracepoints_match_globs_and_take_filters)
{
	struct event_request *request;

	put_scheduler();
	ck_assert_uint_eq(parse("irq:softirq_entry/period=3/", 1)->event->attr.sample_period, 3);
	request = parse("s*:*:k", 2);
	ck_assert_str_eq(request[1].event->name, "sched:sched_wakeup:k");
	ck_assert(request[1].event->attr.config == 32 && request[1].event->attr.exclude_user);
	ck_assert_int_eq(event_syntax__add_filter(&requests, " pid > 1\r\n", &err), 0);
	ck_assert_int_eq(event_syntax__add_filter(&requests, "pid < 9", &err), 0);
	ck_assert_str_eq(request[0].filter, "(pid > 1) && (pid < 9)");
	ck_assert_str_eq(request[1].filter, request[0].filter);
	ck_assert_ptr_null(request[-1].filter);

	expect_refusal("sched:sched_swich", "Did you mean sched:sched_switch?");
	ck_assert_int_eq(err.number, ENOENT);
	expect_refusal("sched_switch", "Did you mean 'sched:sched_switch'?");
	expect_refusal("block:*", "no tracepoint matches");
	parse("faults", 1);
	ck_assert_int_eq(event_syntax__add_filter(&requests, "pid > 1", &err), -1);
}
END_TEST

START_TEST(fault_tracepoints_need_no_tracefs)
{
	const struct perf_fault_exit_record raw = {
		.common.type = 72,
		.address = 0x1000,
		.ip = 0x2000,
		.access = PERF_FAULT_ACCESS_USER | PERF_FAULT_ACCESS_WRITE,
		.retries = 2,
		.duration = 5000000000,
		.cause = PERF_FAULT_CAUSE_COPY_ON_WRITE,
		.result = PERF_FAULT_RESULT_MAJOR,
	};
	const struct sample sample = { .raw = (const u8 *)&raw, .raw_size = sizeof(raw) };
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	put(PERF_FAULT_SYSFS_DIR "/page_fault_entry", "71");
	put(PERF_FAULT_SYSFS_DIR "/page_fault_exit", "72");
	put(PERF_FAULT_SYSFS_DIR "/page_fault_time", "73");
	ck_assert_uint_eq(parse("exceptions:page_fault_*", 3)[1].event->attr.config, 72);
	tracepoint__print(tracing__find(events.tracing, 72), &sample, &text);
	ck_assert_str_eq(
		out__terminate(&text),
		"address=0x1000 ip=0x2000 access=user-write duration=5000000000 cause=copy-on-write result=major retries=2");
	expect_refusal("exceptions:page_fault_user_exit", "tracefs is not mounted");
	ck_assert_int_eq(err.number, EACCES);
}
END_TEST

START_TEST(a_period_is_never_defeated_by_the_period_field)
{
	const struct sampling sampling = { .period = 10,
					   .with_period = true,
					   .branch_types = PERF_SAMPLE_BRANCH_ANY };
	const struct target target = {};
	struct event_request *request;
	struct notes notes;

	put_scheduler();
	notes__init(&notes, NULL);
	request = parse("sched:sched_switch,faults,cycles,cs/freq=100/", 4);
	ck_assert_int_eq(sampling__apply(&sampling, &requests, &target, &notes, &err), 0);
	for (int i = 0; i < 4; i++) {
		const struct perf_event_attr *attr = &request[i].event->attr;

		ck_assert_uint_eq(attr->sample_period, i < 3 ? 10 : 100);
		ck_assert_int_eq(!!(attr->sample_type & PERF_SAMPLE_PERIOD), i >= 2);
		ck_assert(attr->sample_type & PERF_SAMPLE_BRANCH_STACK);
	}
	notes__exit(&notes);
}
END_TEST

START_TEST(scrambled_lists_are_refused_or_read)
{
	static const char *const pieces[] = { "{",     "}",    ",",	"/",	   ":",
					      "=",     "'",    " ",	"\n",	   "*",
					      "u",     "cpu",  "cs",	"mem:",	   "1",
					      "event", "name", "sched", "\xc2\xa0" };
	u64 seed = 1, accepted = 0;

	put_scheduler();
	for (int round = 0; round < 1500; round++) {
		struct out list __cleanup(out__exit) = OUT_MEMORY;

		for (u64 left = unit__random(&seed) % 8; left; left--)
			out__string(&list, pieces[unit__random(&seed) % ARRAY_SIZE(pieces)]);
		err.message[0] = '\0';
		if (event_syntax__parse(&requests, out__terminate(&list), &err))
			ck_assert(err.message[0]);
		else
			accepted++;
	}
	ck_assert_uint_gt(accepted, 0);
	vec__for_each(&events.list, event)
		ck_assert_uint_le((*event)->leader, (*event)->index);
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, events_are_encoded, 0, ARRAY_SIZE(encodings));
	tcase_add_loop_test(tests, mistakes_are_explained, 0, ARRAY_SIZE(mistakes));
	tcase_add_test(tests, pmus_bring_units_and_cpus);
	tcase_add_test(tests, each_kind_of_core_gets_its_own_event);
	tcase_add_test(tests, groups_pass_on_their_modifiers);
	tcase_add_test(tests, tracepoints_match_globs_and_take_filters);
	tcase_add_test(tests, fault_tracepoints_need_no_tracefs);
	tcase_add_test(tests, a_period_is_never_defeated_by_the_period_field);
	tcase_add_test(tests, scrambled_lists_are_refused_or_read);
}
