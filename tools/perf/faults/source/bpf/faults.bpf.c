// SPDX-License-Identifier: GPL-2.0-only
/*
 * These programs time each fault of the watched tasks, from the exception to the last return of
 * handle_mm_fault(). A quick fault meets only those two hooks. Every other hook is on a path that few
 * faults take, and is optional: a kernel without it loses only what that hook tells.
 */
#include <linux/bpf.h>
#include <linux/perf_fault.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "faults/source/bpf/kernel.h"
#include "faults/source/bpf/records.h"

/* Each CPU takes a stack for every fault as long as they come this far apart, over a window of time. */
#define ORDINARY_INTERVAL 100000ULL
#define WINDOW 50000000ULL

/* Beyond that, a thread still gets a stack for each so many nanoseconds in faults. */
#define STACK_INTERVAL 1000000ULL

/* Where quick faults are summed, each CPU takes a stack for each so many nanoseconds of them. */
#define QUICK_STACK_INTERVAL 8000000ULL

#define LONGEST_BATCH 2000000ULL
#define SHORTEST_THROTTLING 20000ULL
#define MOST_NAMESPACE_LEVELS 8

char program_licence[] SEC("license") = "GPL";

const volatile struct watch_settings settings;

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, __s32);
	__type(value, __u8);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} cgroup SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, 4096);
	__type(key, struct quick_key);
	__type(value, struct quick_sum);
} quick_sums SEC(".maps");

struct event_array {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} plain_events SEC(".maps"), stack_events SEC(".maps");

/* Few tasks have any storage, and looking costs far less than asking. */
static __always_inline struct task_state *state_of(struct task_struct *task)
{
	return task->bpf_storage ? bpf_task_storage_get(&tasks, task, 0, 0) : NULL;
}

static __always_inline struct task_state *mark(struct task_struct *task, __u32 marks)
{
	struct task_state *state =
		bpf_task_storage_get(&tasks, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (state)
		state->marks |= marks;
	return state;
}

static __always_inline bool is_chosen_thread(struct task_struct *task)
{
	struct pid *pid = task->thread_pid;

	for (unsigned int level = 0; level < MOST_NAMESPACE_LEVELS && level <= pid->level;
	     level++) {
		struct upid *number =
			(void *)pid->numbers + level * bpf_core_type_size(struct upid);
		__s32 tid = BPF_CORE_READ(number, nr);

		if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace)
			return bpf_map_lookup_elem(&threads, &tid);
	}
	return false;
}

/* Returns the current task's state if it is to be watched. A task can move out of a cgroup. */
static __always_inline struct task_state *watched(struct task_struct *task)
{
	struct task_state *state, *leader;

	if (settings.mode == WATCH_CGROUP && bpf_current_task_under_cgroup(&cgroup, 0) != 1)
		return NULL;
	state = state_of(task);
	if (state && state->marks & MARK_WATCHED)
		return state;
	if (settings.mode != WATCH_MARKED_TASKS)
		return mark(task, MARK_WATCHED);
	if (state && state->marks & MARK_IGNORED)
		return NULL;
	leader = state_of(task->group_leader);
	if (!leader || !(leader->marks & (MARK_ALL_THREADS | MARK_SOME_THREADS)))
		return NULL;
	if (leader->marks & MARK_ALL_THREADS || is_chosen_thread(task))
		return mark(task, MARK_WATCHED);
	mark(task, MARK_IGNORED);
	return NULL;
}

static __always_inline struct task_state *faulting(struct task_struct *task)
{
	struct task_state *state = state_of(task);

	return state && state->in_fault && !state->busy ? state : NULL;
}

#define current bpf_get_current_task_btf()

/* Returns NULL if this CPU is not being watched at the moment. */
static __always_inline struct cpu_state *active_cpu(__u64 now)
{
	__u32 key = 0;
	struct cpu_state *cpu = bpf_map_lookup_elem(&cpus, &key);

	return cpu && cpu->active_from && now >= cpu->active_from ? cpu : NULL;
}

/* A report that does not fit with its stack is sent without. @faults is the number that it holds. */
static __always_inline void send(void *ctx, struct report_header *report, __u64 size,
				 bool with_stack, __u32 faults)
{
	struct cpu_state *cpu;

	report->cgroup = bpf_get_current_cgroup_id();
	if (with_stack &&
	    !bpf_perf_event_output(ctx, &stack_events, BPF_F_CURRENT_CPU, report, size))
		return;
	if (bpf_perf_event_output(ctx, &plain_events, BPF_F_CURRENT_CPU, report, size) !=
	    RING_IS_FULL)
		return;
	cpu = active_cpu(~0ULL);
	if (cpu) {
		cpu->lost += faults;
		cpu->lost_reports++;
	}
}

static __always_inline void send_batch(void *ctx, struct task_state *state)
{
	__u64 count = state->batch_header.count;

	if (!count || count > BATCH_SIZE)
		return;
	send(ctx, &state->batch_header,
	     sizeof(struct report_header) + count * sizeof(struct brief_fault), false, count);
	state->batch_header.count = 0;
}

/* A batch must be sent before anything changes what its addresses mean. */
static __always_inline int flush_current(void *ctx)
{
	struct task_state *state = state_of(current);

	if (state && !state->busy) {
		state->busy = true;
		send_batch(ctx, state);
		state->busy = false;
	}
	return 0;
}

/* A storm lasts through the next window, or else each pause for the recorder would seem to end it. */
static __always_inline bool may_take_stack(struct cpu_state *cpu, __u64 now)
{
	if (now - cpu->window_start >= WINDOW) {
		cpu->in_last_window = now - cpu->window_start < 2 * WINDOW ? cpu->in_window : 0;
		cpu->window_start = now;
		cpu->in_window = 0;
	}
	return (++cpu->in_window <= WINDOW / ORDINARY_INTERVAL &&
		cpu->in_last_window <= WINDOW / ORDINARY_INTERVAL) ||
	       settings.stack_period == 1;
}

static __always_inline bool wants_stack(struct task_state *state, struct cpu_state *cpu,
					__u64 duration, __u64 now)
{
	if (!settings.stack_period)
		return false;
	state->ns_since_stack += duration;
	if (++state->since_stack < settings.stack_period && state->ns_since_stack < STACK_INTERVAL)
		return may_take_stack(cpu, now);
	state->since_stack = 0;
	state->ns_since_stack = 0;
	return true;
}

static __always_inline void add_to_batch(void *ctx, struct task_state *state, __u64 now)
{
	__u32 count = state->batch_header.count;

	if (count < BATCH_SIZE) {
		state->batch[count] = state->fault.brief;
		state->batch_header.count = count + 1;
	}
	if (count + 1 >= BATCH_SIZE || now - state->batch[0].end > LONGEST_BATCH)
		send_batch(ctx, state);
}

/* Adds the time since the last change to the wait that the fault has been in. */
static __always_inline void charge(struct task_state *state, __u64 now)
{
	__u64 wait = state->off_cpu ?: state->phase;

	/* The verifier must see the bound on the very register that is the index. */
	barrier_var(wait);
	if (wait < MEASURED_WAITS && state->off_cpu | state->phase) {
		state->fault.wait_ns[wait] += now - state->since;
		state->has_waited = true;
	}
	if (state->asleep && wait != MEASURED_ELSEWHERE)
		state->fault.asleep_ns += now - state->since;
	state->since = now;
}

static __always_inline void sum_quick(void *ctx, struct task_state *state, struct cpu_state *cpu,
				      __u64 now, __u64 duration, __u16 result)
{
	struct quick_key key = { bpf_get_current_cgroup_id(), state->fault.brief.notes, result };
	struct quick_sum *sum = bpf_map_lookup_elem(&quick_sums, &key);

	if (sum) {
		sum->count++;
		sum->ns += duration;
	} else if (bpf_map_update_elem(&quick_sums, &key, &(struct quick_sum){ 1, duration },
				       BPF_ANY)) {
		cpu->lost++;
	}
	cpu->unsampled.count++;
	cpu->unsampled.ns += duration;
	if (cpu->unsampled.ns < QUICK_STACK_INTERVAL)
		return;
	state->header =
		(struct report_header){ .kind = REPORT_QUICK, .count = cpu->unsampled.count };
	state->fault.duration = cpu->unsampled.ns;
	state->fault.brief.end = now;
	state->fault.brief.result = result;
	cpu->unsampled = (struct quick_sum){};
	state->busy = true;
	send(ctx, &state->header, sizeof(state->header) + sizeof(state->fault),
	     settings.stack_period, 0);
	state->busy = false;
}

static __always_inline int end_fault(void *ctx, struct task_state *state, __u16 result)
{
	__u64 now = bpf_ktime_get_ns(), duration = now - state->start;
	struct cpu_state *cpu = active_cpu(now);
	bool is_unusual, with_stack;

	state->in_fault = false;
	if (!cpu)
		return 0;
	if (duration < settings.threshold_ns) {
		cpu->quick++;
		cpu->quick_ns += duration;
		if (settings.sums_quick)
			sum_quick(ctx, state, cpu, now, duration, result);
		return 0;
	}
	state->busy = true;
	if (state->phase)
		charge(state, now);
	state->fault.brief.end = now;
	state->fault.brief.duration = duration;
	state->fault.brief.result = result;
	is_unusual = state->has_waited || duration >= STACK_INTERVAL ||
		     result == PERF_FAULT_RESULT_MAJOR;
	with_stack =
		wants_stack(state, cpu, duration, now) || (is_unusual && settings.stack_period);
	if (is_unusual || with_stack) {
		send_batch(ctx, state);
		state->header = (struct report_header){ .kind = REPORT_FAULT };
		state->fault.duration = duration;
		send(ctx, &state->header, sizeof(state->header) + sizeof(state->fault), with_stack,
		     1);
	} else {
		add_to_batch(ctx, state, now);
	}
	state->busy = false;
	return 0;
}

static __always_inline int begin_fault(unsigned long address, struct pt_regs *regs,
				       bool in_user_mode, bool writes, bool was_present)
{
	struct task_struct *task = current;
	struct task_state *state = watched(task);
	struct cpu_state *cpu;

	/* An interrupt can fault in the middle of a fault, and so can our own copy of a stack. */
	if (!state || state->busy || (state->in_fault && task->pagefault_disabled))
		return 0;
	if (state->in_fault && (cpu = active_cpu(state->start)))
		cpu->unfinished++;
	if (state->has_waited)
		__builtin_memset(&state->fault, 0, sizeof(state->fault));
	state->has_waited = false;
	state->phase = state->off_cpu = state->asleep = 0;
	state->fault.brief.address = address;
	state->fault.brief.ip = regs->PROGRAM_COUNTER;
	state->fault.brief.stack_pointer = in_user_mode ? regs->sp : 0;
	state->fault.brief.notes = (writes ? NOTE_WRITE : 0) | (in_user_mode ? NOTE_USER_MODE : 0);
	state->wrote_to_present = writes && was_present;
	state->in_fault = true;
	state->start = bpf_ktime_get_ns();
	return 0;
}

#ifdef __TARGET_ARCH_x86

SEC("tp_btf/page_fault_user")
int BPF_PROG(begin_in_user, unsigned long address, struct pt_regs *regs, unsigned long error_code)
{
	return begin_fault(address, regs, true, error_code & ERROR_CODE_WRITE,
			   error_code & ERROR_CODE_PRESENT);
}

SEC("tp_btf/page_fault_kernel")
int BPF_PROG(begin_in_kernel, unsigned long address, struct pt_regs *regs, unsigned long error_code)
{
	return begin_fault(address, regs, false, error_code & ERROR_CODE_WRITE,
			   error_code & ERROR_CODE_PRESENT);
}

#else

/* arm64 has no tracepoint for the exception, and this is the first function that can be traced. */
SEC("fentry/do_mem_abort")
int BPF_PROG(begin_abort, long address, unsigned long syndrome, struct pt_regs *regs)
{
	return begin_fault(
		(long)((__u64)address << TAG_BITS) >> TAG_BITS, regs, !(regs->pstate & PSTATE_MODE),
		(syndrome & (SYNDROME_WRITE | SYNDROME_CACHE_MAINTENANCE)) == SYNDROME_WRITE,
		(syndrome & SYNDROME_KIND) == SYNDROME_PERMISSION);
}

#endif

/* A retry is another call within the same exception, and get_user_pages() has no registers. */
SEC("fexit/handle_mm_fault")
int BPF_PROG(end_attempt, struct vm_area_struct *vma, unsigned long address, unsigned int flags,
	     struct pt_regs *regs, unsigned int outcome)
{
	struct task_struct *task = current;
	struct task_state *state = faulting(task);
	bool in_user_mode;

	if (!state || !regs)
		return 0;
	in_user_mode = state->fault.brief.notes & NOTE_USER_MODE;
	if (outcome & OUTCOME_MAJOR)
		state->fault.brief.notes |= NOTE_MAJOR;
	if (outcome & OUTCOME_RETRY)
		return in_user_mode && task->thread_info.flags & THREAD_HAS_SIGNAL &&
				       state->has_waited ?
			       end_fault(ctx, state, PERF_FAULT_RESULT_INTERRUPTED) :
			       0;
	if (outcome & (OUTCOME_OOM | OUTCOME_SIGBUS | OUTCOME_SIGSEGV))
		return end_fault(ctx, state,
				 !in_user_mode		  ? PERF_FAULT_RESULT_FIXUP :
				 outcome & OUTCOME_OOM	  ? PERF_FAULT_RESULT_OOM :
				 outcome & OUTCOME_SIGBUS ? PERF_FAULT_RESULT_SIGBUS :
							    PERF_FAULT_RESULT_SIGSEGV);
	state->fault.brief.notes |= !vma->vm_ops		      ? NOTE_ANONYMOUS :
				    vma->vm_flags & MAPPING_IS_SHARED ? NOTE_SHARED :
									0;
	return end_fault(ctx, state,
			 outcome & OUTCOME_MAJOR || flags & ATTEMPT_IS_RETRY ?
				 PERF_FAULT_RESULT_MAJOR :
				 PERF_FAULT_RESULT_MINOR);
}

/* An access that is refused never reaches handle_mm_fault(). */
SEC("fentry/force_sig_fault")
int BPF_PROG(end_in_signal, int signal)
{
	struct task_state *state = faulting(current);

	return state ? end_fault(ctx, state,
				 signal == SIGNAL_BUS ? PERF_FAULT_RESULT_SIGBUS :
							PERF_FAULT_RESULT_SIGSEGV) :
		       0;
}

SEC("fentry/fixup_exception")
int BPF_PROG(end_in_fixup, struct pt_regs *regs)
{
	struct task_state *state = faulting(current);

	return state && regs->PROGRAM_COUNTER == state->fault.brief.ip ?
		       end_fault(ctx, state, PERF_FAULT_RESULT_FIXUP) :
		       0;
}

static __always_inline int note(__u16 notes)
{
	struct task_state *state = faulting(current);

	if (state)
		state->fault.brief.notes |= notes;
	return 0;
}

#define NOTE_CALLS(function, notes)    \
	SEC("fentry/" #function)       \
	int note_##function(void *ctx) \
	{                              \
		return note(notes);    \
	}

NOTE_CALLS(handle_userfault, NOTE_USERFAULT)
NOTE_CALLS(swap_cache_get_folio, NOTE_SWAP)
NOTE_CALLS(migration_entry_wait, NOTE_MIGRATION)
NOTE_CALLS(task_numa_fault, NOTE_NUMA)
NOTE_CALLS(do_huge_pmd_numa_page, NOTE_NUMA)
NOTE_CALLS(do_wp_page, NOTE_PROTECTED)
NOTE_CALLS(do_huge_pmd_wp_page, NOTE_PROTECTED | NOTE_HUGE)
NOTE_CALLS(shmem_add_to_page_cache, NOTE_NEW_SHMEM)
NOTE_CALLS(page_cache_async_ra, NOTE_READ_AHEAD)
NOTE_CALLS(workingset_refault, NOTE_EVICTED)

/* Linux 6.1 cannot attach to hugetlb_wp(), which has too many arguments. */
SEC("fentry/hugetlb_fault")
int note_hugetlb(void *ctx)
{
	struct task_state *state = faulting(current);

	return note(NOTE_HUGE | (state && state->wrote_to_present ? NOTE_PROTECTED : 0));
}

SEC("fexit/do_huge_pmd_anonymous_page")
int BPF_PROG(note_huge_anonymous, void *fault, unsigned int outcome)
{
	return outcome & OUTCOME_FALLBACK ? 0 : note(NOTE_HUGE);
}

SEC("fexit/do_set_pmd")
int BPF_PROG(note_huge_file)
{
	__u64 outcome = 0;

	bpf_get_func_ret(ctx, &outcome);
	return (__u32)outcome ? 0 : note(NOTE_HUGE);
}

/* Phases can nest, and the outermost gets the time. */
static __always_inline int change_phase(__u8 from, __u8 to)
{
	struct task_state *state = faulting(current);

	if (state && state->phase == from) {
		charge(state, bpf_ktime_get_ns());
		state->phase = to;
	}
	return 0;
}

#define TIME_PHASE(name, begin, end, wait)                   \
	SEC(begin)                                           \
	int begin_##name(void *ctx)                          \
	{                                                    \
		return change_phase(MEASURED_RUNNING, wait); \
	}                                                    \
	SEC(end)                                             \
	int end_##name(void *ctx)                            \
	{                                                    \
		return change_phase(wait, MEASURED_RUNNING); \
	}

TIME_PHASE(reclaim, "tp_btf/mm_vmscan_direct_reclaim_begin", "tp_btf/mm_vmscan_direct_reclaim_end",
	   MEASURED_RECLAIM)
TIME_PHASE(cgroup_reclaim, "tp_btf/mm_vmscan_memcg_reclaim_begin",
	   "tp_btf/mm_vmscan_memcg_reclaim_end", MEASURED_RECLAIM)
TIME_PHASE(node_reclaim, "tp_btf/mm_vmscan_node_reclaim_begin", "tp_btf/mm_vmscan_node_reclaim_end",
	   MEASURED_RECLAIM)
TIME_PHASE(compaction, "tp_btf/mm_compaction_begin", "tp_btf/mm_compaction_end",
	   MEASURED_COMPACTION)
TIME_PHASE(balancing, "fentry/balance_dirty_pages", "fexit/balance_dirty_pages", MEASURED_WRITEBACK)
TIME_PHASE(writeback, "fentry/folio_wait_writeback", "fexit/folio_wait_writeback",
	   MEASURED_WRITEBACK)

SEC("fentry/try_to_free_mem_cgroup_pages")
int BPF_PROG(note_limit, struct mem_cgroup *limited)
{
	struct task_state *state = faulting(current);

	if (state) {
		state->fault.limited_cgroup = limited->css.cgroup->kn->id;
		state->has_waited = true;
	}
	return 0;
}

SEC("tp_btf/contention_begin")
int BPF_PROG(begin_lock, void *lock)
{
	struct task_struct *task = current;

	return task->bpf_storage && (__u64)lock == (__u64)&task->mm->mmap_lock ?
		       change_phase(MEASURED_RUNNING, MEASURED_LOCK) :
		       0;
}

SEC("tp_btf/contention_end")
int BPF_PROG(end_lock, void *lock)
{
	struct task_struct *task = current;

	return task->bpf_storage && (__u64)lock == (__u64)&task->mm->mmap_lock ?
		       change_phase(MEASURED_LOCK, MEASURED_RUNNING) :
		       0;
}

static __always_inline __u8 reason_to_leave(struct task_state *state, struct task_struct *task,
					    struct task_struct *next)
{
	struct task_state *taker;

	if (state->phase == MEASURED_ELSEWHERE)
		return MEASURED_ELSEWHERE;
	if (!state->asleep) {
		taker = state_of(next->group_leader);
		return taker && taker->marks & MARK_RECORDER ? MEASURED_ELSEWHERE :
							       MEASURED_PREEMPTED;
	}
	if (state->phase)
		return state->phase;
	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
		return MEASURED_IO;
	return state->fault.brief.notes & NOTE_USERFAULT ? MEASURED_USERFAULT : MEASURED_BLOCKED;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool preempted, struct task_struct *task, struct task_struct *next,
	     unsigned int task_state)
{
	struct task_state *state = faulting(task);

	if (state) {
		charge(state, bpf_ktime_get_ns());
		state->asleep = !preempted && task_state;
		state->off_cpu = reason_to_leave(state, task, next);
	}
	flush_current(ctx);
	state = faulting(next);
	if (state) {
		charge(state, bpf_ktime_get_ns());
		state->off_cpu = state->asleep = 0;
	}
	return 0;
}

struct side_report {
	struct report_header header;
	struct side_event event;
};

/* @state is the current task's, or NULL if that is not watched and so must not give its stack. */
static __always_inline int send_side(void *ctx, struct task_state *state,
				     struct side_report *report)
{
	struct task_struct *task = current;
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	__u64 now = bpf_ktime_get_ns();
	struct cpu_state *cpu = active_cpu(now);
	bool with_stack = state && settings.stack_period;

	if (!cpu || (state && state->busy))
		return 0;
	report->event.ip = state ? regs->PROGRAM_COUNTER : 0;
	report->event.system_call = task->flags & TASK_IS_KERNEL_THREAD ? -1 : regs->CALL_NUMBER;
	bpf_get_current_comm(report->event.comm, sizeof(report->event.comm));
	if (state) {
		state->busy = true;
		send_batch(ctx, state);
	}
	if (with_stack && report->event.duration < ORDINARY_INTERVAL)
		with_stack = may_take_stack(cpu, now) ||
			     !(bpf_get_prandom_u32() % settings.stack_period);
	send(ctx, &report->header, sizeof(*report), with_stack, 0);
	if (state)
		state->busy = false;
	return 0;
}

/* The thread that lets go of the lock is the one that wakes its waiters. */
SEC("tp_btf/sched_waking")
int BPF_PROG(name_holder, struct task_struct *task)
{
	struct task_state *waiter = faulting(task), *holder;
	struct side_report report = { .header.kind = REPORT_HOLDER };

	if (!waiter || waiter->off_cpu != MEASURED_LOCK)
		return 0;
	report.event.duration = bpf_ktime_get_ns() - waiter->since;
	holder = watched(current);
	return report.event.duration < settings.threshold_ns ? 0 : send_side(ctx, holder, &report);
}

static __always_inline int begin_populate(void)
{
	struct task_struct *task = current;
	struct task_state *state = watched(task);

	if (state) {
		state->stall_start = bpf_ktime_get_ns();
		state->stall_faults = task->min_flt + task->maj_flt;
	}
	return 0;
}

static __always_inline int end_populate(void *ctx)
{
	struct side_report report = { .header.kind = REPORT_POPULATE };
	struct task_struct *task = current;
	struct task_state *state = state_of(task);

	if (!state || !state->stall_start)
		return 0;
	report.event.duration = bpf_ktime_get_ns() - state->stall_start;
	report.event.faults = task->min_flt + task->maj_flt - state->stall_faults;
	state->stall_start = 0;
	return send_side(ctx, state, &report);
}

#define TIME_POPULATE(function)           \
	SEC("fentry/" #function)          \
	int begin_##function(void *ctx)   \
	{                                 \
		return begin_populate();  \
	}                                 \
	SEC("fexit/" #function)           \
	int end_##function(void *ctx)     \
	{                                 \
		return end_populate(ctx); \
	}

TIME_POPULATE(__mm_populate)
TIME_POPULATE(faultin_vma_page_range)
TIME_POPULATE(faultin_page_range)

static __always_inline int begin_throttling(void)
{
	struct task_struct *task = current;
	struct task_state *state = task->memcg_nr_pages_over_high ? watched(task) : NULL;

	if (state)
		state->throttle_start = bpf_ktime_get_ns();
	return state ? change_phase(MEASURED_RUNNING, MEASURED_ELSEWHERE) : 0;
}

/* Throttling can happen inside a fault or a populate, whose own time then leaves it out. */
static __always_inline int end_throttling(void *ctx)
{
	struct side_report report = { .header.kind = REPORT_THROTTLED };
	struct task_state *state = state_of(current);

	if (!state || !state->throttle_start)
		return 0;
	change_phase(MEASURED_ELSEWHERE, MEASURED_RUNNING);
	report.event.duration = bpf_ktime_get_ns() - state->throttle_start;
	state->throttle_start = 0;
	if (state->stall_start)
		state->stall_start += report.event.duration;
	return report.event.duration < SHORTEST_THROTTLING ? 0 : send_side(ctx, state, &report);
}

#define TIME_THROTTLING(function)           \
	SEC("fentry/" #function)            \
	int begin_##function(void *ctx)     \
	{                                   \
		return begin_throttling();  \
	}                                   \
	SEC("fexit/" #function)             \
	int end_##function(void *ctx)       \
	{                                   \
		return end_throttling(ctx); \
	}

TIME_THROTTLING(mem_cgroup_handle_over_high)
TIME_THROTTLING(__mem_cgroup_handle_over_high)

SEC("fentry/kernel_clone")
int BPF_PROG(begin_fork)
{
	struct task_state *state = watched(current);

	if (state)
		state->fork_start = bpf_ktime_get_ns();
	return flush_current(ctx);
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(end_fork, struct task_struct *parent, struct task_struct *child)
{
	struct side_report report = { .header.kind = REPORT_FORK };
	struct task_state *state = watched(parent);

	if (!state)
		return 0;
	if (settings.mode == WATCH_MARKED_TASKS)
		mark(child, settings.inherit ? MARK_WATCHED : MARK_IGNORED);
	if (!state->fork_start || child->mm == parent->mm)
		return 0;
	report.event.duration = bpf_ktime_get_ns() - state->fork_start;
	state->fork_start = 0;
	return send_side(ctx, state, &report);
}

/* Without the quick faults there is no telling what faults again, so a threshold leaves these out. */
static __always_inline int release(void *ctx, __u32 kind, __u64 start, __u64 size)
{
	struct side_report report = { .header.kind = kind,
				      .event.start = start,
				      .event.size = size };
	struct task_state *state = settings.threshold_ns ? NULL : watched(current);

	return state ? send_side(ctx, state, &report) : 0;
}

SEC("fentry/" SYSTEM_CALL("munmap"))
int BPF_PROG(release_by_munmap, struct pt_regs *regs)
{
	return release(ctx, REPORT_MUNMAP, regs->FIRST_ARGUMENT, regs->SECOND_ARGUMENT);
}

SEC("fentry/do_madvise")
int BPF_PROG(release_by_madvise, struct mm_struct *mm, unsigned long start, unsigned long size,
	     int advice)
{
	return advice == ADVICE_DONTNEED || advice == ADVICE_REMOVE ?
		       release(ctx, REPORT_MADVISE, start, size) :
		       0;
}

SEC("fentry/" SYSTEM_CALL("brk"))
int BPF_PROG(release_by_brk, struct pt_regs *regs)
{
	struct task_struct *task = current;
	__u64 old = task->mm->brk, wanted = regs->FIRST_ARGUMENT;

	return wanted && wanted < old ? release(ctx, REPORT_BRK, wanted, old - wanted) : 0;
}

SEC("fentry/perf_event_mmap")
int BPF_PROG(flush_before_mapping)
{
	return flush_current(ctx);
}

SEC("fentry/begin_new_exec")
int BPF_PROG(flush_before_exec)
{
	struct task_state *state = state_of(current);

	if (state && state->marks & MARK_FROM_EXEC)
		state->marks |= MARK_WATCHED;
	return flush_current(ctx);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(flush_before_exit)
{
	return flush_current(ctx);
}
