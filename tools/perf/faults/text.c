// SPDX-License-Identifier: GPL-2.0-only
#include "faults/text.h"

#include "base/text.h"
#include "base/units.h"
#include "faults/advice.h"
#include "faults/names.h"

#define LINE_WIDTH 100
#define BAR_WIDTH 40

#define STACK_INDENT 27

/* After the first, the text shows only the findings that have at least this part of the time. */
#define MOST_FINDINGS 3
#define LEAST_FINDING_PART 10
#define FINDING_INDENT 11

static const char *plural(u64 count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

/* Prints @before, and "1.20 ms in direct reclaim, 300 us in compaction". False if there was none. */
static bool print_stalls(struct out *out, const char *before, const struct stall_time *stalls)
{
	static const char *const names[STALL_KINDS] = {
		[STALL_RECLAIM] = "direct reclaim",
		[STALL_COMPACTION] = "compaction",
	};
	bool any = false;

	for (int kind = 0; kind < STALL_KINDS; kind++) {
		if (!stalls->ns[kind])
			continue;
		out__format(out, "%s%s in %s", any ? ", " : before,
			    units__time(stalls->ns[kind]).text, names[kind]);
		any = true;
	}
	return any;
}

void fault_text__print_headline(struct out *out, const struct fault_summary *faults)
{
	const struct fault_coverage *coverage = &faults->coverage;
	u64 total = faults->all.total_ns;

	out__format(out, "%s page %s", units__count(faults->all.count).text,
		    plural(faults->all.count, "fault", "faults"));
	if (coverage->threshold_ns)
		out__format(out, " of %s or more", units__time(coverage->threshold_ns).text);
	out__format(out, " took %s, %s of the %s %s", units__time(total).text,
		    units__share(total, fault_coverage__run_ns(coverage)).text,
		    units__time(fault_coverage__run_ns(coverage)).text,
		    coverage->is_slice ? "slice" : "run");
	if (faults->threads.count > 1)
		out__format(out, " (summed over %s threads)",
			    units__count(faults->threads.count).text);
	out__string(out, ".\n");
}

void fault_text__print_scope(struct out *out, const struct fault_summary *faults)
{
	const struct fault_coverage *coverage = &faults->coverage;

	if (coverage->filter)
		out__format(
			out,
			"This is only the part with %s. The whole has %s faults, which took %s.\n",
			coverage->filter, units__count(coverage->all_faults).text,
			units__time(coverage->all_ns).text);
	if (faults->all.count)
		return;
	if (coverage->all_faults)
		out__string(out, "No fault is in this part. Widen the filter, or leave it out.\n");
	else if (coverage->quick)
		out__format(
			out,
			"All %s faults were quicker than that. Try a lower --duration, or none.\n",
			units__count(coverage->quick).text);
	else if (fault_coverage__missing(coverage) || coverage->hidden_programs)
		out__string(
			out,
			"There were faults, but none could be timed. `faultline doctor` says what would see more.\n");
	else
		out__string(
			out,
			"No fault happened while it was watched. Watch for longer, or from the program's start.\n");
}

/* What stands between backquotes is to be typed, so it counts as one word. */
static size_t word_length(const char *text)
{
	bool quoted = false;
	size_t length = 0;

	for (; text[length] && (quoted || text[length] != ' '); length++)
		quoted ^= text[length] == '`';
	return length;
}

static void print_paragraph(struct out *out, const char *label, const char *text)
{
	size_t column = FINDING_INDENT;

	out__format(out, "  %-*s", FINDING_INDENT - 2, label);
	for (size_t length; *text; text += length + !!text[length]) {
		length = word_length(text);
		if (column > FINDING_INDENT && column + 1 + length > LINE_WIDTH) {
			out__format(out, "\n%*s", FINDING_INDENT, "");
			column = FINDING_INDENT;
		}
		out__repeat(out, ' ', column > FINDING_INDENT);
		out__bytes(out, text, length);
		column += length + (column > FINDING_INDENT);
	}
	out__char(out, '\n');
}

static void print_finding(struct out *out, const struct fault_summary *faults,
			  const struct finding *finding)
{
	u64 ns = finding->all.ns;

	out__format(out, "\nFinding: %s", finding__name(finding->id));
	if (finding->region)
		out__format(out, "%s, %s, %s of the time in faults",
			    finding__is_inferred(finding) ? " (inferred)" : "",
			    units__time(ns).text, units__share(ns, faults->all.total_ns).text);
	if (finding->stalls)
		out__format(out, ", %s outside faults", units__time(ns).text);
	out__char(out, '\n');
	print_paragraph(out, "What:", finding->evidence);
	if (finding->region) {
		out__format(out, "  Code:    %s in ", units__share(finding->code_ns, ns).text);
		function__print_with_binary(out, finding->code);
		frame__print_line(out, faults->resolver, finding->code_frame);
		out__format(out, "\n  Memory:  %s in ", units__share(finding->region_ns, ns).text);
		fault_names__region(out, finding->region, faults->processes.count > 1);
		out__char(out, '\n');
	}
	print_paragraph(out, "Advice:", finding->advice);
}

static void print_findings(struct out *out, const struct fault_summary *faults)
{
	const struct findings *findings = &faults->findings;

	for (size_t i = 0; i < min_u64(findings->list.count, MOST_FINDINGS); i++) {
		const struct finding *finding = &findings->list.items[i];

		if (i && (finding->is_trivial ||
			  finding->all.ns < faults->all.total_ns / LEAST_FINDING_PART))
			break;
		print_finding(out, faults, finding);
	}
	out__char(out, '\n');
}

static void print_waits(struct out *out, const struct fault_summary *faults)
{
	const char *separator = "; ";

	if (!faults->all.total_ns)
		return;
	out__format(out, "%s major", units__count(faults->major).text);
	if (faults->coverage.sees_kernel)
		out__format(out, ", %s in kernel mode", units__count(faults->in_kernel).text);
	vec__for_each(&faults->findings.waits, row) {
		out__format(out, "%s%s %s", separator,
			    units__share(row->amount.ns, faults->all.total_ns).text,
			    wait__name(row->wait));
		separator = ", ";
	}
	out__string(out, ".\n");
	if (print_stalls(out, "The faults spent ", &faults->stalls))
		out__string(out, ".\n");
}

static void print_coverage(struct out *out, const struct fault_coverage *coverage)
{
	out__format(out, "Source: %s, %s. Lost: %s%s. Unfinished: %s.", coverage->source->title,
		    !coverage->sees_kernel ? "user mode only" :
		    !coverage->sees_user   ? "kernel mode only" :
					     "user and kernel mode",
		    coverage->lost_is_estimate ? "about " : "", units__count(coverage->lost).text,
		    units__count(coverage->unfinished).text);
	if (coverage->invisible_is_known || coverage->invisible)
		out__format(out, " Invisible: %s%s.",
			    coverage->invisible_is_known ? "" : "at least ",
			    units__count(coverage->invisible).text);
	if (coverage->threshold_ns)
		out__format(out, " Quicker: %s.", units__count(coverage->quick).text);
	out__string(out, coverage->filter ? " These count the whole run.\n" : "\n");
	if (coverage->hidden_programs) {
		out__string(out, "Not watched, for being set-ID or unreadable: ");
		out__text(out, coverage->hidden_name);
		out__string(out, coverage->hidden_programs > 1 ? " and others.\n" : ".\n");
	}
	if (coverage->overhead_ns)
		out__format(
			out,
			"Watching added about %s to the run, which the first line leaves out.\n",
			units__time(coverage->overhead_ns).text);
	if (coverage->lost)
		out__string(
			out,
			"The lost faults are in no figure here. Larger buffers (-m, ulimit -l) would keep them.\n");
}

/* "1 us" rather than "1.00 us". */
static void print_bound(struct out *out, u64 ns)
{
	u64 unit = ns >= NSEC_PER_SEC  ? NSEC_PER_SEC :
		   ns >= NSEC_PER_MSEC ? NSEC_PER_MSEC :
					 NSEC_PER_USEC;

	out__format(out, "%3llu %-2s", ns / unit,
		    unit == NSEC_PER_SEC  ? "s" :
		    unit == NSEC_PER_MSEC ? "ms" :
					    "us");
}

static void print_sum(struct out *out, u64 total_ns, u64 count, u64 whole_ns)
{
	out__format(out, "%8s %6s %9s", units__time(total_ns).text,
		    units__share(total_ns, whole_ns).text, units__count(count).text);
}

static void print_histogram(struct out *out, const struct fault_summary *faults)
{
	u64 tallest = 1;

	for (size_t i = 0; i < FAULT_BUCKETS; i++)
		tallest = max_u64(tallest, faults->buckets[i].total_ns);
	out__format(out, "\n%8s %6s %9s  LATENCY\n", "total", "share", "faults");
	for (size_t i = 0; i < FAULT_BUCKETS; i++) {
		const struct fault_bucket *bucket = &faults->buckets[i];
		long bar = (long)((double)bucket->total_ns / (double)tallest * BAR_WIDTH);

		if (!bucket->faults)
			continue;
		print_sum(out, bucket->total_ns, bucket->faults, faults->all.total_ns);
		out__string(out, "  ");
		print_bound(out, fault_bucket__start(i));
		out__string(out, " to ");
		if (i + 1 < FAULT_BUCKETS)
			print_bound(out, fault_bucket__start(i + 1));
		else
			out__string(out, "more  ");
		out__string(out, " |");
		out__repeat(out, '#', bar);
		out__char(out, '\n');
	}
}

typedef void name_row_t(struct out *out, const struct fault_summary *faults,
			const struct fault_row *row);

static void name_function(struct out *out, const struct fault_summary *faults,
			  const struct fault_row *row)
{
	function__print_with_binary(out, row->function);
	frame__print_line(out, faults->resolver, row->frame);
}

static void name_mapping(struct out *out, const struct fault_summary *faults,
			 const struct fault_row *row)
{
	fault_names__region(out, row->region, faults->processes.count > 1);
}

static void name_cause(struct out *out, __maybe_unused const struct fault_summary *faults,
		       const struct fault_row *row)
{
	out__string(out, fault_cause__name(row->cause));
}

static void print_heading(struct out *out, const char *title, size_t shown, size_t all)
{
	out__format(out, "  %s", title);
	if (shown < all)
		out__format(out, " (%zu of %s)", shown, units__count(all).text);
	out__char(out, '\n');
}

static void print_table(struct out *out, struct fault_summary *faults, struct fault_rows *rows,
			size_t most, const char *title, name_row_t *name_row)
{
	size_t shown = min_u64(most, rows->list.count);

	out__format(out, "\n%8s %6s %9s %8s %8s %8s", "total", "share", "faults", "p50", "p99",
		    "max");
	print_heading(out, title, shown, rows->list.count);
	for (size_t i = 0; i < shown; i++) {
		struct latency *latency = &rows->list.items[i].latency;

		print_sum(out, latency->total_ns, latency->count, faults->all.total_ns);
		out__format(out, " %8s %8s %8s  ",
			    units__time(latency__percentile(latency, 50)).text,
			    units__time(latency__percentile(latency, 99)).text,
			    units__time(latency->max_ns).text);
		name_row(out, faults, &rows->list.items[i]);
		out__char(out, '\n');
	}
}

static void print_processes(struct out *out, const struct fault_summary *faults, size_t most)
{
	size_t shown = min_u64(most, faults->by_process.count);

	if (faults->by_process.count < 2)
		return;
	out__format(out, "\n%8s %6s %9s", "total", "share", "faults");
	print_heading(out, "PROCESS", shown, faults->by_process.count);
	for (size_t i = 0; i < shown; i++) {
		const struct process_row *row = &faults->by_process.items[i];

		print_sum(out, row->total_ns, row->faults, faults->all.total_ns);
		out__string(out, "  ");
		out__text(out, row->comm);
		out__format(out, "/%d\n", row->pid);
	}
}

static void print_cgroups(struct out *out, const struct fault_summary *faults, size_t most)
{
	size_t shown = min_u64(most, faults->by_cgroup.count);

	if (faults->by_cgroup.count < 2)
		return;
	out__format(out, "\n%8s %6s %9s", "total", "share", "faults");
	print_heading(out, "CGROUP", shown, faults->by_cgroup.count);
	for (size_t i = 0; i < shown; i++) {
		const struct cgroup_row *row = &faults->by_cgroup.items[i];

		print_sum(out, row->total_ns, row->faults, faults->all.total_ns);
		out__string(out, "  ");
		out__text(out, resolver__cgroup(faults->resolver, row->id));
		out__char(out, '\n');
	}
}

static void print_lacks(struct out *out, const struct recording *recording)
{
	const char *before = "This kernel has no hook to tell of: ";

	vec__for_each(&recording->facts, fact) {
		if (!text__after(fact->name, FACT_LACKS))
			continue;
		out__string(out, before);
		out__text(out, text__after(fact->name, FACT_LACKS));
		before = ", ";
	}
	out__string(out, *before == ',' ? ".\n" : "");
}

void fault_text__print_other_stalls(struct out *out, const struct findings *findings,
				    const char *before, const char *after)
{
	bool any = false;

	vec__for_each(&findings->list, finding) {
		if (!finding->stalls)
			continue;
		out__format(out, "%s%s %s", any ? ", " : before, units__time(finding->all.ns).text,
			    finding__name(finding->id));
		any = true;
	}
	out__string(out, any ? after : "");
}

/* Each line starts with a count, which takes at least @width columns. */
static void print_stack_gaps(struct out *out, const struct fault_summary *faults, int width)
{
	const struct {
		u64 count;
		const char *text;
	} gaps[] = {
		{ faults->estimated_stacks,
		  "have stacks that are estimates, from a sample; --all-stacks takes all" },
		{ faults->dropped_stacks, "had their stacks dropped, and count everywhere else" },
		{ faults->truncated_stacks, "had stacks that lack their outermost frames" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		if (gaps[i].count)
			out__format(out, width ? "%*s  %s\n" : "%*s faults %s.\n", width,
				    units__count(gaps[i].count).text, gaps[i].text);
	}
}

static void print_stacks(struct out *out, const struct fault_summary *faults, size_t most)
{
	size_t shown = min_u64(most, faults->stacks.count);

	if (!shown && !faults->dropped_stacks)
		return;
	out__format(out, "\n%8s %6s %9s", "total", "share", "faults");
	print_heading(out, "CALL STACK, callee < caller", shown, faults->stacks.count);
	for (size_t i = 0; i < shown; i++) {
		const struct fault_stack *stack = &faults->stacks.items[i];

		print_sum(out, stack->total_ns, stack->faults, faults->all.total_ns);
		out__string(out, "  ");
		call_stack__print(out, faults->resolver, stack->stack, STACK_INDENT, LINE_WIDTH);
		out__char(out, '\n');
	}
	print_stack_gaps(out, faults, STACK_INDENT - 2);
}

static void print_slow_fault(struct out *out, const struct fault_summary *faults,
			     const struct fault *fault)
{
	const struct off_cpu_time *off = &fault->off_cpu;

	out__format(out, "%8s", units__time(fault->duration_ns).text);
	if (off->known)
		out__format(
			out, " %8s %8s %9s",
			units__time(fault->duration_ns - off->blocked_ns - off->preempted_ns).text,
			units__time(off->blocked_ns).text, units__time(off->preempted_ns).text);
	else
		out__format(out, " %8s %8s %9s", "?", "?", "?");
	out__format(out, "  %-13s  ",
		    fault_cause__name(fault_case__judge(fault->fault_case).cause));
	function__print(out, function__of(faults->resolver, fault->frame));
	out__format(out, " at 0x%llx in ", fault->address);
	out__text(out, fault->thread.comm);
	out__format(out, "/%d\n", fault->thread.tid);
	if (print_stalls(out, "          of which ", &fault->stalls))
		out__char(out, '\n');
}

static void print_summary(struct out *out, const struct fault_summary *faults)
{
	print_waits(out, faults);
	fault_text__print_other_stalls(out, &faults->findings, "Outside faults: ", ".\n");
	print_coverage(out, &faults->coverage);
	print_lacks(out, faults->coverage.recording);
}

void fault_text__print_caveats(struct out *out, const struct fault_summary *faults)
{
	print_summary(out, faults);
	print_stack_gaps(out, faults, 0);
}

void fault_text__print(struct out *out, struct fault_summary *faults, size_t rows)
{
	fault_text__print_headline(out, faults);
	fault_text__print_scope(out, faults);
	print_findings(out, faults);
	print_summary(out, faults);
	if (!faults->all.count)
		return;
	print_histogram(out, faults);
	print_table(out, faults, &faults->by_function, rows, "FUNCTION", name_function);
	print_table(out, faults, &faults->by_mapping, rows, "MAPPING", name_mapping);
	print_table(out, faults, &faults->by_cause, CAUSES, "CAUSE", name_cause);
	print_processes(out, faults, rows);
	print_cgroups(out, faults, rows);
	print_stacks(out, faults, rows);

	out__format(out, "\n%8s %8s %8s %9s  %-13s  SLOWEST FAULTS\n", "total", "running",
		    "blocked", "preempted", "cause");
	for (size_t i = 0; i < min_u64(rows, faults->slowest.count); i++)
		print_slow_fault(out, faults, &faults->slowest.items[i]);
}
