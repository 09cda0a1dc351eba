// SPDX-License-Identifier: GPL-2.0-only
/* `doctor` finds out what this kernel and these permissions allow by trying each thing. */
#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/open/context_markers.h"
#include "capture/open/permission.h"
#include "faults/source/bpf/loader.h"
#include "capture/ring/ring_set.h"
#include "cli/command.h"
#include "host/own_tracepoints.h"
#include "host/tracepoint_names.h"
#include "request/pmu.h"

static struct perf_event_attr user_event(u32 type, u64 config)
{
	return (struct perf_event_attr){
		.type = type, .config = config, .exclude_kernel = 1, .exclude_hv = 1
	};
}

static struct perf_event_attr user_clock(void)
{
	return user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static int lack_series(const char *part, struct error *err)
{
	return error__set(
		err,
		"this kernel lacks the %s of the Faultline series.\n"
		"In Faultline's source, `make vm` boots the series; `make series` gives it for `git am`.",
		part);
}

static int check_own_programs(struct error *err)
{
	return permission__event(user_clock(), "cpu-clock:u", false, err);
}

static int check_fault_tracepoints(struct error *err)
{
	if (!own_tracepoints__are_present(""))
		return lack_series("fault tracepoints", err);
	return permission__tracepoint(FAULT_EXIT_TRACEPOINT, PERF_SAMPLE_RAW, true, err);
}

/* Hidden addresses read as 0, as some that are not code's always do. */
static int check_kernel_symbols(struct error *err)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char address[32] = "", kind = 0;

	if (!symbols) {
		error__system(err, errno, "cannot read /proc/kallsyms");
		return error__remedy(err, "Mount /proc, on a kernel with CONFIG_KALLSYMS.");
	}
	while (kind != 'T' && fscanf(symbols, "%31s %c%*[^\n]", address, &kind) == 2)
		;
	fclose(symbols);
	if (address[strspn(address, "0")])
		return 0;
	return error__set(
		err, "/proc/kallsyms hides addresses from this user.\n"
		     "Show them: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
}

/* This loads the programs, but attaches none of them. */
static int check_bpf(struct error *err)
{
	const struct target nothing = {};
	struct capture_hook *loader;

	if (!permission__has_bpf())
		return error__set(err, "it takes privilege.\nRun as root.");
	if (!bpf_loader__may_work())
		return error__set(
			err,
			"this kernel has no BTF.\nBoot one that is built with CONFIG_DEBUG_INFO_BTF=y.");
	loader = bpf_loader__new(&(struct fault_plan){ .capture.target = &nothing }, err);
	capture_hooks__destroy(loader);
	return loader ? permission__event(user_clock(), "cpu-clock:u", true, err) : -1;
}

static int check_whole_system(struct error *err)
{
	return permission__event(user_clock(), "cpu-clock:u", true, err);
}

static int check_hardware(struct error *err)
{
	if (!permission__event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), "cycles:u",
			       false, err))
		return 0;
	if (err->number != ENOENT)
		return -1;
	return error__set(
		err,
		"this machine has none, so record samples cpu-clock instead.\n"
		"Give a virtual machine its host's PMU (QEMU: -accel kvm -cpu host), or use bare metal.");
}

static int check_tracepoint(const char *name, u64 fields, const char *option, struct error *err)
{
	if (!permission__tracepoint(name, fields, false, err))
		return 0;
	if (err->number != ENOENT)
		return -1;
	return error__set(err, "this kernel has no %s.\nBoot one that is built with %s=y.", name,
			  option);
}

static int check_syscalls(struct error *err)
{
	return check_tracepoint(SYSCALL_ENTRY_TRACEPOINT, PERF_SAMPLE_RAW, "CONFIG_FTRACE_SYSCALLS",
				err);
}

static int check_stalls(struct error *err)
{
	if (check_tracepoint(RECLAIM_TRACEPOINT, 0, "CONFIG_EVENT_TRACING", err))
		return -1;
	return check_tracepoint(COMPACTION_TRACEPOINT, 0, "CONFIG_COMPACTION", err);
}

static int check_contexts(struct error *err)
{
	if (check_own_programs(err))
		return -1;
	return context_markers__are_present() ? permission__kernel_mode(err) :
						lack_series("callchain markers", err);
}

static int check_branch_trace(struct error *err)
{
	struct string_list found __cleanup(string_list__exit) = {};

	if (arch__host() != arch__find("x86_64"))
		return error__set(err, "swtrace is for x86-64 only.");
	pmu__list("", "swtrace", &found);
	return found.count ? check_own_programs(err) : lack_series("swtrace PMU", err);
}

static int check_buffers(struct error *err)
{
	u64 bytes = ring_set__wanted_limit();

	if (!bytes)
		return 0;
	return error__set(
		err,
		"the limit on locked memory keeps them small, so a storm of faults may lose stacks.\n"
		"Raise it for this shell: sudo prlimit --pid $$ --memlock=%llu",
		bytes);
}

static const struct ability {
	const char *name;
	const char *use; /* the commands and options that need it */

	/* Returns 0, or -1 with the reason and the step that unlocks the ability. */
	int (*check)(struct error *err);
} abilities[] = {
	{ "your own programs", "faults, record, stat, top, trace -F", check_own_programs },
	{ "exact fault causes", "faults, from the fault tracepoints", check_fault_tracepoints },
	{ "BPF", "faults, with exact causes and waits on any kernel", check_bpf },
	{ "kernel mode", "faults in system calls, kernel stacks, :k", permission__kernel_mode },
	{ "kernel symbols", "names for kernel code", check_kernel_symbols },
	{ "the whole system", "-a, -C", check_whole_system },
	{ "system calls", "trace", check_syscalls },
	{ "reclaim and compaction", "faults, for each slow fault", check_stalls },
	{ "hardware counters", "cycles, instructions, cache misses", check_hardware },
	{ "interrupt contexts", "record --contexts, marked by the kernel", check_contexts },
	{ "software branch trace", "record -e swtrace//u", check_branch_trace },
	{ "full-size buffers", "faults, record", check_buffers },
};

static void print_machine(struct out *out)
{
	struct utsname host = {};
	s64 level;

	uname(&host);
	out__string(out, "Linux ");
	out__text(out, host.release);
	out__string(out, " on ");
	out__text(out, host.machine);
	out__format(out, ", as uid %u", geteuid());
	if (!file__read_number("/proc/sys/kernel/perf_event_paranoid", &level))
		out__format(out, ", with kernel.perf_event_paranoid at %lld", level);
	out__string(out, ".\n\n");
}

/* Tries an ability. If it is missing, the lines below it say why, and what unlocks it. */
static void print_ability(struct out *out, const struct ability *ability)
{
	struct error lack;
	char *rest = ability->check(&lack) ? lack.message : NULL;

	out__format(out, "%-5s%-24s%s\n", rest ? "no" : "yes", ability->name, ability->use);
	for (const char *line; rest && (line = text__next(&rest, "\n"));) {
		out__string(out, "       ");
		out__text(out, line);
		out__char(out, '\n');
	}
}

static int run_doctor(struct invocation *run)
{
	const struct option options[] = { OPT_END() };

	if (options__parse_all(run, options))
		return -1;
	print_machine(&run->out);
	for (size_t i = 0; i < ARRAY_SIZE(abilities); i++)
		print_ability(&run->out, &abilities[i]);
	return 0;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Show what this kernel and these permissions allow, and how to get the rest",
	.examples = "  faultline doctor\n"
		    "  sudo faultline doctor\n",
	.run = run_doctor,
};
