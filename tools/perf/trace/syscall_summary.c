// SPDX-License-Identifier: GPL-2.0-only
#include "trace/syscall_summary.h"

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
		    milliseconds(sum->max_ns), syscall_sum__spread(sum));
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
