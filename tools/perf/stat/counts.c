// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counts.h"

#include <math.h>

#include "event/tracing.h"

#define ACCESSES(cache) PERF_COUNT_HW_CACHE_##cache
#define MISSES(cache) (ACCESSES(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define CACHE_RATIO(cache, unit)                                               \
	{                                                                      \
		PERF_TYPE_HW_CACHE, MISSES(cache), ACCESSES(cache), true, unit \
	}
#define RATIO(part, whole, unit, is_percent)                                                      \
	{                                                                                         \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##part, PERF_COUNT_HW_##whole, is_percent, unit \
	}

/* Events that are best read against another one. */
static const struct ratio {
	u32 type;
	u32 config, whole;
	bool is_percent;
	const char *unit;
} ratios[] = {
	RATIO(INSTRUCTIONS, CPU_CYCLES, "insn per cycle", false),
	RATIO(BRANCH_MISSES, BRANCH_INSTRUCTIONS, "of all branches", true),
	RATIO(CACHE_MISSES, CACHE_REFERENCES, "of all cache refs", true),
	RATIO(STALLED_CYCLES_FRONTEND, CPU_CYCLES, "frontend cycles idle", true),
	RATIO(STALLED_CYCLES_BACKEND, CPU_CYCLES, "backend cycles idle", true),
	CACHE_RATIO(L1D, "of all L1-dcache accesses"),
	CACHE_RATIO(L1I, "of all L1-icache accesses"),
	CACHE_RATIO(LL, "of all LL-cache accesses"),
	CACHE_RATIO(DTLB, "of all dTLB cache accesses"),
	CACHE_RATIO(ITLB, "of all iTLB cache accesses"),
};

/* This is Welford's update, which stays precise when the values are nearly equal. */
static void average__add(struct average *average, double value)
{
	double step = value - average->mean;

	average->mean += step / ++average->count;
	average->squares += step * (value - average->mean);
}

double average__error(const struct average *average)
{
	return average->count < 2 ? 0 :
				    sqrt(average->squares / (average->count - 1) / average->count);
}

double average__relative_error(const struct average *average)
{
	return average->mean > 0 ? 100 * average__error(average) / average->mean : 0;
}

static const struct perf_event_attr *attr_of(const struct count_row *row)
{
	return &row->request->event->attr;
}

static bool is_clock(const struct count_row *row)
{
	const struct perf_event_attr *attr = attr_of(row);

	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_fault_time(const struct count_row *row)
{
	const struct tracepoint *tracepoint = row->request->event->tracepoint;

	return tracepoint && !strcmp(tracepoint__system(tracepoint), "exceptions") &&
	       !strcmp(tracepoint__name(tracepoint), "page_fault_time");
}

static double unit_scale(const struct count_row *row)
{
	if (is_clock(row))
		return 1.0 / NSEC_PER_MSEC;
	return row->request->scale > 0 ? row->request->scale : 1;
}

char *count_row__name(const struct count_row *row)
{
	const struct event *event = row->request->event;

	return (request__is_of_kinds(row->request) ? event__name_on_all_cores(event) : NULL) ?:
		       xstrdup(event->name);
}

const char *count_row__unit(const struct count_row *row)
{
	if (is_clock(row))
		return "msec";
	return row->request->tool || is_fault_time(row) ? "ns" : row->request->unit ?: "";
}

bool count_row__is_whole_number(const struct count_row *row)
{
	return floor(unit_scale(row)) == unit_scale(row);
}

double count_row__percent_running(const struct count_row *row)
{
	return row->running_ns.mean < row->enabled_ns.mean ?
		       100 * row->running_ns.mean / row->enabled_ns.mean :
		       100;
}

static void add_count(const struct counts *counts, struct count_row *row, const struct count *count)
{
	double value = count->value;

	average__add(&row->enabled_ns, count->enabled_ns);
	average__add(&row->running_ns, count->running_ns);
	if (!count->running_ns)
		return;
	/* An event that shared its counter is taken to have gone on at the same rate. */
	if (!counts->unscaled && count->running_ns < count->enabled_ns)
		value = round(value * count->enabled_ns / count->running_ns);
	average__add(&row->value, value * unit_scale(row));
}

void counts__add(struct counts *counts, const struct readings *readings)
{
	average__add(&counts->elapsed_ns, readings->end_ns - readings->start_ns);
	for (size_t i = 0; i < readings->rows.count; i++) {
		const struct reading *reading = &readings->rows.items[i];

		if (i == counts->rows.count)
			vec__push(&counts->rows,
				  { .request = reading->request, .cpu = reading->cpu });
		add_count(counts, &counts->rows.items[i], &reading->count);
	}
}

void counts__exit(struct counts *counts)
{
	vec__exit(&counts->rows);
	counts->elapsed_ns = (struct average){};
}

static double cpu_time_ns(const struct counts *counts, s32 cpu)
{
	vec__for_each(&counts->rows, row) {
		if (row->cpu == cpu && is_clock(row))
			return row->value.mean * NSEC_PER_MSEC;
	}
	return 0;
}

/* Returns the config of the generic event of this type that the row counts, or U64_MAX. */
static u64 generic_config(const struct count_row *row, u32 type)
{
	const struct event_request *request = row->request;

	if (request->is_generic)
		return request->generic_type == type ? request->generic_config : U64_MAX;
	return attr_of(row)->type == type ? attr_of(row)->config : U64_MAX;
}

/* Returns the count of the ratio's other event on the same CPU, cores and modes, or 0 without one. */
static double whole_of(const struct counts *counts, const struct count_row *row,
		       const struct ratio *ratio)
{
	const struct perf_event_attr *part = attr_of(row);

	if (generic_config(row, ratio->type) != ratio->config)
		return 0;
	vec__for_each(&counts->rows, other) {
		const struct perf_event_attr *whole = attr_of(other);

		if (other->cpu == row->cpu && generic_config(other, ratio->type) == ratio->whole &&
		    other->request->pmu_type == row->request->pmu_type &&
		    request__is_of_kinds(other->request) == request__is_of_kinds(row->request) &&
		    whole->exclude_user == part->exclude_user &&
		    whole->exclude_kernel == part->exclude_kernel)
			return other->value.mean;
	}
	return 0;
}

static struct metric rate(const struct count_row *row, double cpu_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double value = row->value.mean / cpu_ns;
	size_t unit = 0;

	if (generic_config(row, PERF_TYPE_HARDWARE) == PERF_COUNT_HW_CPU_CYCLES)
		return (struct metric){ value, "GHz", 3, false };
	for (value *= NSEC_PER_SEC; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return (struct metric){ value, units[unit], 3, false };
}

struct metric counts__metric(const struct counts *counts, const struct count_row *row)
{
	double value = row->value.mean, elapsed_ns = counts->elapsed_ns.mean;
	double cpu_ns = cpu_time_ns(counts, row->cpu);

	if (!row->value.count || row->request->tool || elapsed_ns <= 0)
		return (struct metric){};
	if (is_clock(row))
		return (struct metric){ value * NSEC_PER_MSEC / elapsed_ns, "CPUs utilized", 3,
					false };
	if (is_fault_time(row))
		return (struct metric){ 100 * value / elapsed_ns, "of time elapsed", 2, true };
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		const struct ratio *ratio = &ratios[i];
		double whole = whole_of(counts, row, ratio);

		if (whole > 0)
			return (struct metric){ (ratio->is_percent ? 100 : 1) * value / whole,
						ratio->unit, 2, ratio->is_percent };
	}
	return cpu_ns > 0 ? rate(row, cpu_ns) : (struct metric){};
}
