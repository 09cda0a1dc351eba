// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_summary.h"

#include <math.h>

struct errno_count {
	int number;
	u64 count;
};

struct syscall_sum {
	s64 number;
	bool is_32_bit;
	u64 calls, errors;
	u64 timed, total_ns, min_ns, max_ns; /* of the calls whose duration is known */
	double squares; /* the sum of their squared distances from the mean */
	VEC(struct errno_count) errnos;
};

struct thread_sums {
	s32 tid;
	const char *comm;
	u64 events; /* each end of a call, and each fault */
	u64 major_faults, minor_faults;
	VEC(struct syscall_sum) calls;
};

struct call_key {
	u64 tid, number, is_32_bit;
};

void syscall_sums__init(struct syscall_sums *sums)
{
	*sums = (struct syscall_sums){};
	table__init(&sums->thread_positions, sizeof(u64), sizeof(size_t));
	table__init(&sums->call_positions, sizeof(struct call_key), sizeof(size_t));
}

void syscall_sums__exit(struct syscall_sums *sums)
{
	vec__for_each(&sums->threads, thread) {
		vec__for_each(&thread->calls, sum)
			vec__exit(&sum->errnos);
		vec__exit(&thread->calls);
	}
	vec__exit(&sums->threads);
	table__exit(&sums->thread_positions);
	table__exit(&sums->call_positions);
}

static struct thread_sums *add_events(struct syscall_sums *sums, s32 tid, const char *comm,
				      u64 events)
{
	bool added;
	size_t *position = table__get(&sums->thread_positions, &(u64){ tid }, &added);
	struct thread_sums *thread;

	if (added) {
		*position = sums->threads.count;
		vec__push(&sums->threads, { .tid = tid });
	}
	thread = &sums->threads.items[*position];
	thread->comm = comm;
	thread->events += events;
	sums->events += events;
	return thread;
}

static double mean(const struct syscall_sum *sum)
{
	return sum->timed ? (double)sum->total_ns / (double)sum->timed : 0;
}

/* Welford's update, which keeps its precision when the durations are nearly equal. */
static void add_duration(struct syscall_sum *sum, u64 ns)
{
	double from_old_mean = (double)ns - mean(sum);

	sum->min_ns = sum->timed++ ? min_u64(sum->min_ns, ns) : ns;
	sum->max_ns = max_u64(sum->max_ns, ns);
	sum->total_ns += ns;
	sum->squares += from_old_mean * ((double)ns - mean(sum));
}

static void add_errno(struct syscall_sum *sum, int number)
{
	sum->errors++;
	vec__for_each(&sum->errnos, seen) {
		if (seen->number == number) {
			seen->count++;
			return;
		}
	}
	vec__push(&sum->errnos, { number, 1 });
}

void syscall_sums__add_call(struct syscall_sums *sums, const struct syscall *call)
{
	struct thread_sums *thread =
		add_events(sums, call->tid, call->comm, call->has_entry + call->has_exit);
	struct call_key key = { call->tid, call->number, call->is_32_bit };
	struct syscall_sum *sum;
	size_t *position;
	bool added;

	if (!call->has_exit)
		return;
	position = table__get(&sums->call_positions, &key, &added);
	if (added) {
		*position = thread->calls.count;
		vec__push(&thread->calls, { .number = call->number, .is_32_bit = call->is_32_bit });
	}
	sum = &thread->calls.items[*position];
	sum->calls++;
	if (call->is_timed)
		add_duration(sum, call->duration_ns);
	if (syscall__failed(call))
		add_errno(sum, (int)-call->result);
}

void syscall_sums__add_fault(struct syscall_sums *sums, s32 tid, const char *comm, bool major)
{
	struct thread_sums *thread = add_events(sums, tid, comm, 1);

	++*(major ? &thread->major_faults : &thread->minor_faults);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_sums *a = left, *b = right;

	return compare_u64(a->events, b->events) ?: compare_u64(a->tid, b->tid);
}

static int compare_sums(const void *left, const void *right)
{
	const struct syscall_sum *a = left, *b = right;

	return compare_u64(b->total_ns, a->total_ns) ?: compare_u64(a->number, b->number);
}

void syscall_sums__rank(struct syscall_sums *sums)
{
	vec__sort(&sums->threads, compare_threads);
	vec__for_each(&sums->threads, thread)
		vec__sort(&thread->calls, compare_sums);
}

/* Returns the standard error of the mean duration, as a percentage of that mean. */
static double spread(const struct syscall_sum *sum)
{
	double count = (double)sum->timed;

	if (sum->timed < 2 || !sum->total_ns || sum->squares <= 0)
		return 0;
	return 100 * sqrt(sum->squares / (count - 1) / count) / mean(sum);
}

static const char heading[] =
	"   syscall            calls  errors  total       min       avg       max       stddev\n"
	"                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
	"   --------------- --------  ------ -------- --------- --------- ---------     ------\n";

static double milliseconds(u64 ns)
{
	return (double)ns / NSEC_PER_MSEC;
}

static void print_sum(struct out *out, const struct syscall_sum *sum,
		      const struct syscall_text *text, bool errnos)
{
	struct out name __cleanup(out__exit) = OUT_MEMORY;

	syscall_text__name(text, &name, sum->number, sum->is_32_bit);
	out__format(out, "   %-15s %8llu %6llu %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
		    out__terminate(&name), sum->calls, sum->errors, milliseconds(sum->total_ns),
		    milliseconds(sum->min_ns),
		    milliseconds(sum->total_ns) / (double)max_u64(sum->timed, 1),
		    milliseconds(sum->max_ns), spread(sum));
	if (!errnos)
		return;
	vec__for_each(&sum->errnos, seen) {
		out__string(out, "\t\t\t\t");
		syscall_text__errno(out, seen->number);
		out__format(out, ": %llu\n", seen->count);
	}
}

void syscall_summary__print(struct out *out, const struct syscall_sums *sums,
			    const struct syscall_text *text, bool errnos)
{
	out__string(out, "\n Summary of events:\n\n");
	vec__for_each(&sums->threads, thread) {
		out__char(out, ' ');
		out__text(out, thread->comm);
		out__format(out, " (%d), %llu events, %.1f%%", thread->tid, thread->events,
			    100 * (double)thread->events / (double)sums->events);
		if (thread->major_faults)
			out__format(out, ", %llu majfaults", thread->major_faults);
		if (thread->minor_faults)
			out__format(out, ", %llu minfaults", thread->minor_faults);
		out__string(out, "\n\n");
		if (!thread->calls.count)
			continue;
		out__string(out, heading);
		vec__for_each(&thread->calls, sum)
			print_sum(out, sum, text, errnos);
		out__string(out, "\n\n");
	}
}
