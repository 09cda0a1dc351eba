// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/bpf/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_fault.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "capture/live_events.h"
#include "capture/open/permission.h"
#include "faults/source/bpf/records.h"
#include "host/proc_task.h"

bool bpf_loader__may_work(void)
{
	return HAVE_BPF && !access("/sys/kernel/btf/vmlinux", R_OK) && permission__has_bpf();
}

#if HAVE_BPF

#include <bpf/btf.h>
#include <bpf/libbpf.h>

/* The assembler finds the object among the generated headers. */
__asm__(".pushsection .rodata\n.balign 8\nbpf_start:\n.incbin \"faultline/faults.bpf.o\"\nbpf_end:\n.popsection");
extern const char bpf_start[] __attribute__((visibility("hidden")));
extern const char bpf_end[] __attribute__((visibility("hidden")));

/* clang-format off */
#define LIBBPF_SYMBOLS(X) \
	X(bpf_link__destroy) X(bpf_map__delete_elem) X(bpf_map__get_next_key) \
	X(bpf_map__lookup_elem) X(bpf_map__set_initial_value) \
	X(bpf_map__update_elem) X(bpf_object__close) X(bpf_object__find_map_by_name) \
	X(bpf_object__load) X(bpf_object__next_program) X(bpf_object__open_mem) \
	X(bpf_program__attach) X(bpf_program__autoload) X(bpf_program__section_name) \
	X(bpf_program__set_autoload) X(btf__find_by_name_kind) X(btf__free) X(btf__load_vmlinux_btf) \
	X(libbpf_num_possible_cpus) X(libbpf_set_print)

/* Each hook tells of one detail, which is lacking unless all of its hooks, or one alternative, work. */
static const struct detail {
	const char *name; /* NULL for what the source cannot do without */
	const char *hooks, *alternatives;
} details[] = {
	{ NULL, .hooks = ENTRY_HOOKS " handle_mm_fault sched_switch sched_process_fork "
		"sched_process_exit begin_new_exec perf_event_mmap" },
	{ "refused faults", .hooks = "force_sig_fault fixup_exception" },
	{ "userfaultfd", .hooks = "handle_userfault" },
	{ "swap-in", .hooks = "swap_cache_get_folio" },
	{ "NUMA hints", .hooks = "task_numa_fault" },
	{ "copy-on-write", .hooks = "do_wp_page" },
	{ "huge pages", .hooks = "do_huge_pmd_anonymous_page do_huge_pmd_wp_page do_set_pmd hugetlb_fault" },
	{ "new shared pages", .hooks = "shmem_add_to_page_cache" },
	{ "evicted pages", .hooks = "workingset_refault" },
	{ "reclaim", .hooks = "mm_vmscan_direct_reclaim_begin mm_vmscan_memcg_reclaim_begin" },
	{ "compaction", .hooks = "mm_compaction_begin" },
	{ "writeback", .hooks = "balance_dirty_pages folio_wait_writeback" },
	{ "locks", .hooks = "contention_begin contention_end sched_waking" },
	{ "populate", "__mm_populate", "faultin_vma_page_range faultin_page_range" },
	{ "throttling", "", "mem_cgroup_handle_over_high __mem_cgroup_handle_over_high" },
	{ "fork", .hooks = "kernel_clone" },
	{ "releases", .hooks = SYSTEM_CALL("munmap") " do_madvise " SYSTEM_CALL("brk") },
};
/* clang-format on */

/* Beside one stack for each millisecond of faults, one in so many has one. It is a prime. */
#define QUICK_STACK_PERIOD 61

/* A sum that has not changed in so many updates is removed, since its cgroup may be gone. */
#define MOST_IDLE_UPDATES 240

struct told_sum {
	struct quick_sum sum;
	u64 idle_updates;
};

struct bpf_loader {
	struct capture_hook hook;
	struct {
		LIBBPF_SYMBOLS(LIBRARY_POINTER)
	} lib;
	struct recording *recording;
	const struct target *target;
	u64 delay_ns;

	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct table attached; /* the hooks that work, by their name in @names */
	struct names names;
	const struct quick_sink *sink; /* or NULL */
	struct table told; /* struct told_sum, by struct quick_key */
	struct cpu_state *cpus; /* one for each possible CPU */
	size_t cpu_count;
	bool has_stopped;
};

static struct bpf_loader *loader_of(struct capture_hook *hook)
{
	return container_of(hook, struct bpf_loader, hook);
}

static struct bpf_map *map_of(const struct bpf_loader *loader, const char *name)
{
	return loader->lib.bpf_object__find_map_by_name(loader->object, name);
}

static int update(const struct bpf_loader *loader, const char *map, s32 key, const void *value,
		  size_t size)
{
	return loader->lib.bpf_map__update_elem(map_of(loader, map), &key, sizeof(key), value, size,
						0);
}

#define for_each_program(loader, program)        \
	for (struct bpf_program *program = NULL; \
	     (program = (loader)->lib.bpf_object__next_program((loader)->object, program));)

/* A program's section is "KIND/HOOK". */
static const char *hook_of(const struct bpf_loader *loader, const struct bpf_program *program)
{
	return strchr(loader->lib.bpf_program__section_name(program), '/') + 1;
}

/* One program without its hook would keep all of them from loading. */
static int leave_out_missing(struct bpf_loader *loader, struct error *err)
{
	struct btf *btf = loader->lib.btf__load_vmlinux_btf();

	if (!btf)
		return error__system(err, errno, "cannot read this kernel's BTF");
	for_each_program(loader, program) {
		bool is_tracepoint =
			text__after(loader->lib.bpf_program__section_name(program), "tp_btf/");
		char *name __autofree = xasprintf("%s%s", is_tracepoint ? "btf_trace_" : "",
						  hook_of(loader, program));

		if (loader->lib.btf__find_by_name_kind(
			    btf, name, is_tracepoint ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC) < 0)
			loader->lib.bpf_program__set_autoload(program, false);
	}
	loader->lib.btf__free(btf);
	return 0;
}

static struct watch_settings settings_of(const struct fault_plan *plan)
{
	const struct target *target = plan->capture.target;
	struct stat namespace = {};

	stat("/proc/self/ns/pid", &namespace);
	return (struct watch_settings){
		.threshold_ns = plan->threshold_ns,
		.pid_namespace = namespace.st_ino,
		.mode = !target__is_cpus(target) ? WATCH_MARKED_TASKS :
			target->cgroup		 ? WATCH_CGROUP :
						   WATCH_ALL,
		.stack_period = plan->fair_stacks ? QUICK_STACK_PERIOD : plan->every_stack,
		.inherit = !target->no_inherit,
		.sums_quick = plan->quick != NULL,
	};
}

static int load(struct bpf_loader *loader, const struct fault_plan *plan, struct error *err)
{
	const struct watch_settings settings = settings_of(plan);

	if (library__load(LIBRARY_BPF, LIBRARY_NAMES(LIBBPF_SYMBOLS), &loader->lib, err))
		return -1;
	/* What libbpf prints is for those who work on the programs. */
	if (!getenv("FAULTLINE_DEBUG_BPF"))
		loader->lib.libbpf_set_print(NULL);
	loader->object = loader->lib.bpf_object__open_mem(bpf_start, bpf_end - bpf_start, NULL);
	if (!loader->object || loader->lib.bpf_map__set_initial_value(map_of(loader, ".rodata"),
								      &settings, sizeof(settings)))
		return error__system(err, errno, "cannot open the BPF programs");
	if (leave_out_missing(loader, err))
		return -1;
	if (!loader->lib.bpf_object__load(loader->object))
		return 0;
	if (errno == EPERM)
		return error__set(
			err,
			"loading BPF programs is not permitted. It takes root, or CAP_BPF and CAP_PERFMON.");
	return error__system(
		err, errno,
		"this kernel does not take the BPF programs, which need Linux 6.1 on x86-64 and 6.4 on arm64");
}

/* Returns how many of the hooks in @list work, and how many it has in @all. */
static size_t count_attached(struct bpf_loader *loader, const char *list, size_t *all,
			     const char **missing)
{
	char *copy __autofree = xstrdup(list ?: ""), *rest = copy;
	size_t attached = 0;

	*all = 0;
	for (const char *word; (word = text__next(&rest, " ")); ++*all) {
		const char *hook = names__intern(&loader->names, word);
		const bool *works = table__find(&loader->attached, &(u64){ (size_t)hook });

		if (works && *works)
			attached++;
		else
			*missing = hook;
	}
	return attached;
}

static int check_details(struct bpf_loader *loader, struct error *err)
{
	for (const struct detail *detail = details; detail < details + ARRAY_SIZE(details);
	     detail++) {
		const char *missing = NULL;
		char *fact __autofree = NULL;
		size_t hooks, alternatives;

		if (count_attached(loader, detail->hooks, &hooks, &missing) == hooks &&
		    (count_attached(loader, detail->alternatives, &alternatives, &missing) ||
		     !alternatives))
			continue;
		if (!detail->name)
			return error__set(err, "BPF cannot attach to %s on this kernel.", missing);
		fact = xasprintf(FACT_LACKS "%s", detail->name);
		recording__set_fact(loader->recording, fact, 1);
	}
	return 0;
}

static int attach(struct bpf_loader *loader, struct error *err)
{
	for_each_program(loader, program) {
		const char *hook = names__intern(&loader->names, hook_of(loader, program));
		struct bpf_link *link = loader->lib.bpf_program__autoload(program) ?
						loader->lib.bpf_program__attach(program) :
						NULL;
		bool is_first,
			*works = table__get(&loader->attached, &(u64){ (size_t)hook }, &is_first);

		*works = link && (is_first || *works);
		if (link)
			vec__push(&loader->links, link);
	}
	return check_details(loader, err);
}

/* A task's storage is reached by a pidfd, which means the same task in every PID namespace. */
static int mark_process(const struct bpf_loader *loader, s32 pid, u32 marks, struct error *err)
{
	struct task_state state = {};
	int fd __autoclose = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0)
		loader->lib.bpf_map__lookup_elem(map_of(loader, "tasks"), &fd, sizeof(fd), &state,
						 sizeof(state), 0);
	state = (struct task_state){ .marks = state.marks | marks };
	if (fd < 0 || update(loader, "tasks", fd, &state, sizeof(state)))
		return error__system(err, errno, "cannot watch process %d", pid);
	return 0;
}

static int choose_tasks(const struct bpf_loader *loader, s32 command_pid, struct error *err)
{
	const struct target *target = loader->target;

	if (mark_process(loader, getpid(), MARK_RECORDER, err))
		return -1;
	if (target__is_command(target))
		return mark_process(loader, command_pid, MARK_FROM_EXEC, err);
	if (target__is_cpus(target) && target->cgroup &&
	    update(loader, "cgroup", 0, &target->cgroup_fd, sizeof(int)))
		return error__system(err, errno, "cannot watch the cgroup %s", target->cgroup);
	vec__for_each(&target->threads, tid) {
		if (update(loader, "threads", *tid, &(u8){ 1 }, sizeof(u8)))
			return error__system(err, errno, "cannot watch thread %d", *tid);
		if (mark_process(loader, (s32)proc_task__status(*tid, "Tgid"), MARK_SOME_THREADS,
				 err))
			return -1;
	}
	vec__for_each(&target->processes, pid) {
		if (mark_process(loader, *pid, MARK_ALL_THREADS, err))
			return -1;
	}
	return 0;
}

/* Fails with errno. */
static int give_events(struct bpf_loader *loader, const struct capture_parts *parts)
{
	vec__for_each(&parts->counters->list, counter) {
		const struct event *event = live_events__recorded(parts->live, counter->event);

		if (counter->event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
		    counter->event->attr.type == PERF_TYPE_SOFTWARE &&
		    update(loader,
			   event->index == BPF_PLAIN_EVENT ? "plain_events" : "stack_events",
			   counter->cpu, &counter->fd, sizeof(int)))
			return -1;
	}
	return 0;
}

static void reconnect_events(struct capture_hook *hook, const struct capture_parts *parts)
{
	give_events(loader_of(hook), parts);
}

static int connect_events(struct capture_hook *hook, const struct capture_parts *parts,
			  struct error *err)
{
	struct bpf_loader *loader = loader_of(hook);

	if (give_events(loader, parts))
		return error__system(err, errno, "cannot give an event to the BPF programs");
	return attach(loader, err) ?: choose_tasks(loader, parts->command_pid, err);
}

static void start(struct capture_hook *hook)
{
	struct bpf_loader *loader = loader_of(hook);
	u64 time = clock__now(CLOCK_MONOTONIC) + loader->delay_ns;

	for (size_t cpu = 0; cpu < loader->cpu_count; cpu++) {
		if (id_list__has(&loader->target->cpus, cpu) ||
		    id_list__has(&loader->target->offline_cpus, cpu))
			loader->cpus[cpu].active_from = time;
	}
	update(loader, "cpus", 0, loader->cpus, loader->cpu_count * sizeof(*loader->cpus));
}

/* Returns false if the sum has been idle for so long that it should go. */
static bool tell_sum(struct bpf_loader *loader, const struct quick_key *key,
		     const struct quick_sum *by_cpu)
{
	struct told_sum *told = table__get(&loader->told, key, NULL);
	struct quick_faults quick = {
		.cgroup = key->cgroup,
		.cause = bpf_source__cause(key->notes, key->result, false),
		.major = key->result == PERF_FAULT_RESULT_MAJOR,
	};
	struct quick_sum sum = {};

	for (size_t cpu = 0; cpu < loader->cpu_count; cpu++) {
		sum.count += by_cpu[cpu].count;
		sum.ns += by_cpu[cpu].ns;
	}
	quick.count = excess(sum.count, told->sum.count);
	quick.ns = excess(sum.ns, told->sum.ns);
	if (!quick.count)
		return ++told->idle_updates < MOST_IDLE_UPDATES;
	*told = (struct told_sum){ .sum = sum };
	loader->sink->take(loader->sink->context, &quick);
	return true;
}

static void tell_quick(struct bpf_loader *loader)
{
	const struct bpf_map *map = map_of(loader, "quick_sums");
	size_t size = loader->cpu_count * sizeof(struct quick_sum);
	struct quick_sum *by_cpu __autofree = xmalloc(size);
	struct quick_key key, next;

	for (bool more = !loader->lib.bpf_map__get_next_key(map, NULL, &next, sizeof(next));
	     more;) {
		key = next;
		more = !loader->lib.bpf_map__get_next_key(map, &key, &next, sizeof(next));
		if (loader->lib.bpf_map__lookup_elem(map, &key, sizeof(key), by_cpu, size, 0) ||
		    tell_sum(loader, &key, by_cpu))
			continue;
		loader->lib.bpf_map__delete_elem(map, &key, sizeof(key), 0);
		table__remove(&loader->told, &key);
	}
}

static void save_counts(struct capture_hook *hook, u64 elapsed_ns __maybe_unused)
{
	struct bpf_loader *loader = loader_of(hook);
	struct cpu_state sum = {};

	if (loader->has_stopped ||
	    loader->lib.bpf_map__lookup_elem(map_of(loader, "cpus"), &(u32){ 0 }, sizeof(u32),
					     loader->cpus,
					     loader->cpu_count * sizeof(*loader->cpus), 0))
		return;
	for (const struct cpu_state *cpu = loader->cpus; cpu < loader->cpus + loader->cpu_count;
	     cpu++) {
		sum.quick += cpu->quick;
		sum.quick_ns += cpu->quick_ns;
		sum.lost += cpu->lost;
		sum.lost_reports += cpu->lost_reports;
		sum.unfinished += cpu->unfinished;
	}
	if (loader->sink)
		tell_quick(loader);
	recording__set_fact(loader->recording, FACT_QUICK_FAULTS, sum.quick);
	recording__set_fact(loader->recording, FACT_QUICK_TIME, sum.quick_ns);
	recording__set_fact(loader->recording, FACT_LOST_FAULTS, sum.lost);
	recording__set_fact(loader->recording, FACT_LOST_REPORTS, sum.lost_reports);
	recording__set_fact(loader->recording, FACT_UNFINISHED_FAULTS, sum.unfinished);
}

static void run_on_each(const struct id_list *cpus)
{
	cpu_set_t one;

	vec__for_each(cpus, cpu) {
		CPU_ZERO(&one);
		CPU_SET(*cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
	}
}

/* A thread sends its batch when it leaves its CPU, so running on each in turn brings in the last. */
static void collect_batches(struct capture_hook *hook)
{
	run_on_each(&loader_of(hook)->target->cpus);
	run_on_each(&loader_of(hook)->target->offline_cpus);
}

static void detach(struct bpf_loader *loader)
{
	vec__for_each(&loader->links, link)
		loader->lib.bpf_link__destroy(*link);
	vec__exit(&loader->links);
}

static int stop(struct capture_hook *hook, const struct capture *capture __maybe_unused,
		struct error *err __maybe_unused)
{
	save_counts(hook, 0);
	loader_of(hook)->has_stopped = true;
	return 0;
}

static void destroy(struct capture_hook *hook)
{
	struct bpf_loader *loader = loader_of(hook);

	detach(loader);
	if (loader->object)
		loader->lib.bpf_object__close(loader->object);
	table__exit(&loader->attached);
	table__exit(&loader->told);
	names__exit(&loader->names);
	free(loader->cpus);
	free(loader);
}

struct capture_hook *bpf_loader__new(const struct fault_plan *plan, struct error *err)
{
	struct bpf_loader *loader = xcalloc(1, sizeof(*loader));

	loader->hook = (struct capture_hook){
		.mapped = connect_events,
		.starting = start,
		.update = save_counts,
		.renewed = reconnect_events,
		.stopping = collect_batches,
		.stopped = stop,
		.destroy = destroy,
	};
	loader->recording = plan->recording;
	loader->target = plan->capture.target;
	loader->sink = plan->quick;
	table__init(&loader->told, sizeof(struct quick_key), sizeof(struct told_sum));
	loader->delay_ns = plan->capture.delay_ns;
	table__init(&loader->attached, sizeof(u64), sizeof(bool));
	if (load(loader, plan, err)) {
		destroy(&loader->hook);
		return NULL;
	}
	loader->cpu_count = max_u64(loader->lib.libbpf_num_possible_cpus(), 1);
	loader->cpus = xcalloc(loader->cpu_count, sizeof(*loader->cpus));
	return &loader->hook;
}

#else

struct capture_hook *bpf_loader__new(const struct fault_plan *plan __maybe_unused,
				     struct error *err)
{
	library__load(LIBRARY_BPF, NULL, NULL, err);
	return NULL;
}

#endif
