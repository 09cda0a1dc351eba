// SPDX-License-Identifier: GPL-2.0-only
/* These are perf's defaults for Intel PT, and what its decoder must be told. */
#include "request/trace_pmu.h"

/* sparse finds fault with the compiler's own header. */
#if defined(__x86_64__) && !defined(__CHECKER__)
#include <cpuid.h>
#endif

/* The periods of MTC and PSB packets are as near to this setting as the CPU allows. */
#define USUAL_PERIOD 3

/* This leaf of CPUID gives the ratio between the time stamp counter and the crystal's clock. */
#define CPUID_TSC_RATIO 0x15

/* With this pt_mode of KVM, the host cannot trace its guests. */
#define PT_MODE_HOST_AND_GUEST 1

static u64 read_capability(const struct pmu *pmu, const char *path, u64 otherwise)
{
	pmu__read_number(pmu, path, 16, &otherwise);
	return otherwise;
}

/* @allowed has a bit for each setting. It takes the highest up to the usual one, or else the lowest. */
static u64 choose_period(u64 allowed)
{
	u64 low = allowed % (2ULL << USUAL_PERIOD);

	return low ? 63 - __builtin_clzll(low) : __builtin_ctzll(allowed);
}

static void set_defaults(const struct pmu *pmu, struct perf_event_attr *attr)
{
	u64 mtc_periods = read_capability(pmu, "caps/mtc", true) ?
				  read_capability(pmu, "caps/mtc_periods", 0) :
				  0;
	u64 psb_periods = read_capability(pmu, "caps/psb_cyc", true) ?
				  read_capability(pmu, "caps/psb_periods", 0) :
				  0;
	struct error ignored;

	pmu__set_field(pmu, "tsc", 1, attr, &ignored);
	if (mtc_periods) {
		pmu__set_field(pmu, "mtc", 1, attr, &ignored);
		pmu__set_field(pmu, "mtc_period", choose_period(mtc_periods), attr, &ignored);
	}
	if (mtc_periods && psb_periods)
		pmu__set_field(pmu, "psb_period", choose_period(psb_periods), attr, &ignored);
	/* The driver lets `branch` be chosen only together with `pt`. */
	if (pmu__field_bits(pmu, "pt") && pmu__field_bits(pmu, "branch"))
		attr->config |= pmu__field_bits(pmu, "pt") | pmu__field_bits(pmu, "branch");
}

static void read_tsc_ratio(u64 *words __maybe_unused)
{
#ifdef __cpuid
	unsigned int denominator = 0, numerator = 0, unused;

	__get_cpuid(CPUID_TSC_RATIO, &denominator, &numerator, &unused, &unused);
	words[PT_TSC_CTC_NUMERATOR] = numerator;
	words[PT_TSC_CTC_DENOMINATOR] = denominator;
#endif
}

static int describe(struct trace_plan *plan, const struct pmu *pmu, const char *filter,
		    const struct target *target, struct error *err __maybe_unused)
{
	struct perf_event_attr *attr = &plan->event->attr;
	size_t length = strlen(filter ?: ""),
	       count = PT_WORDS + (length ? length / sizeof(u64) + 1 : 0);
	u64 *words;
	s64 mode;

	attr->exclude_guest = pmu__read_module_number(pmu, "kvm_intel/parameters/pt_mode", &mode) &&
			      mode == PT_MODE_HOST_AND_GUEST;
	plan->metadata.format = TRACE_INTEL_PT;
	while (plan->metadata.words.count <= count)
		vec__add(&plan->metadata.words);
	words = plan->metadata.words.items;
	words[INFO_PMU_TYPE] = attr->type;
	words[PT_TSC_BIT] = pmu__field_bits(pmu, "tsc");
	words[PT_NORETCOMP_BIT] = pmu__field_bits(pmu, "noretcomp");
	if (attr->config & words[PT_TSC_BIT])
		words[PT_SWITCHES] =
			target__is_cpus(target) ? PT_SWITCHES_OF_CPUS : PT_SWITCHES_OF_TASKS;
	words[PT_SNAPSHOT] = plan->is_snapshot;
	words[PT_PER_CPU] = true;
	words[PT_MTC_BIT] = pmu__field_bits(pmu, "mtc");
	words[PT_MTC_PERIOD_BITS] = pmu__field_bits(pmu, "mtc_period");
	read_tsc_ratio(words);
	words[PT_CYC_BIT] = pmu__field_bits(pmu, "cyc");
	pmu__read_number(pmu, "max_nonturbo_ratio", 10, &words[PT_NOMINAL_RATIO]);
	words[PT_FILTER_LENGTH] = length;
	if (length)
		memcpy(words + PT_WORDS, filter, length);
	words[count] = read_capability(pmu, "caps/event_trace", false);
	return 0;
}

const struct trace_pmu intel_pt_pmu = { "intel_pt", .set_defaults = set_defaults,
					.describe = describe };
