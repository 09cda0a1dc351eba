// SPDX-License-Identifier: GPL-2.0-only
/* These are perf's defaults for CoreSight, and the registers of each CPU's trace unit that its decoder needs. */
#include "request/trace_pmu.h"

/* perf 6.1 reads no later version, and a later perf takes the driver's own IDs with this one too. */
#define METADATA_VERSION 1

/* These bits of TRCDEVARCH tell an ETE from an ETMv4. */
#define DEVARCH_MASK 0xffff
#define DEVARCH_OF_ETE 0x5a13

/* A buffer for each CPU is of use only if the trace says when it ran, and for which thread. */
static void set_defaults(const struct pmu *pmu, struct perf_event_attr *attr)
{
	attr->config |= pmu__field_bits(pmu, "timestamp") | pmu__field_bits(pmu, "contextid");
}

/* Returns what the driver will write to TRCCONFIGR. */
static u64 configuration(u64 config)
{
	static const struct {
		int config_bit;
		u64 setting;
	} settings[] = {
		{ 8, 1 << 3 }, /* branch broadcast */
		{ 12, 1 << 4 }, /* cycle counts */
		{ 14, 1 << 6 }, /* the thread, from CONTEXTIDR_EL1 */
		{ 15, 1 << 7 | ETM_CONFIGR_PID_IN_VMID }, /* the same, from CONTEXTIDR_EL2 */
		{ 28, ETM_CONFIGR_TIMESTAMPS },
		{ 29, 1 << 12 }, /* the return stack */
	};
	u64 value = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		value |= config >> settings[i].config_bit & 1 ? settings[i].setting : 0;
	return value;
}

static bool read_register(const struct pmu *pmu, s32 cpu, const char *name, u64 *value)
{
	char *path __autofree = xasprintf("cpu%d/%s", cpu, name);

	return pmu__read_number(pmu, path, 16, value);
}

/* Returns false if the CPU has no ETMv4 or ETE. Before Linux 6.3, a CPU's ID follows from its number. */
static bool add_unit(struct trace_plan *plan, const struct pmu *pmu, s32 cpu)
{
	static const char *const names[ETM_V4_REGISTERS] = {
		[ETM_IDR0] = "trcidr/trcidr0",		 [ETM_IDR1] = "trcidr/trcidr1",
		[ETM_IDR2] = "trcidr/trcidr2",		 [ETM_IDR8] = "trcidr/trcidr8",
		[ETM_AUTHSTATUS] = "mgmt/trcauthstatus",
	};
	u64 registers[ETE_REGISTERS + 1] = { [ETM_CONFIGR] =
						     configuration(plan->event->attr.config),
					     [ETM_TRACEIDR] = 0x10 + 2 * (cpu % 48) };
	bool is_ete = read_register(pmu, cpu, "mgmt/trcdevarch", &registers[ETE_DEVARCH]) &&
		      (registers[ETE_DEVARCH] & DEVARCH_MASK) == DEVARCH_OF_ETE;
	size_t count = is_ete ? ETE_REGISTERS : ETM_V4_REGISTERS;

	for (size_t i = ETM_IDR0; i < ETM_V4_REGISTERS; i++) {
		if (!read_register(pmu, cpu, names[i], &registers[i]))
			return false;
	}
	registers[count] = U64_MAX;
	read_register(pmu, cpu, "ts_source", &registers[count++]);
	vec__push(&plan->metadata.words, is_ete ? ETM_MAGIC_ETE : ETM_MAGIC_V4);
	vec__push(&plan->metadata.words, cpu);
	vec__push(&plan->metadata.words, count);
	for (size_t i = 0; i < count; i++)
		vec__push(&plan->metadata.words, registers[i]);
	return true;
}

static int describe(struct trace_plan *plan, const struct pmu *pmu,
		    const char *filter __maybe_unused, const struct target *target,
		    struct error *err)
{
	u64 units = 0;

	/* A sink is read only when its tracers stop, so a watermark would mean nothing. */
	plan->event->attr.aux_watermark = 0;
	plan->metadata.format = TRACE_CORESIGHT;
	vec__push(&plan->metadata.words, METADATA_VERSION);
	vec__push(&plan->metadata.words, 0);
	vec__push(&plan->metadata.words, plan->is_snapshot);
	vec__for_each(&target->cpus, cpu)
		units += add_unit(plan, pmu, *cpu);
	plan->metadata.words.items[ETM_TYPE_AND_CPUS] = (u64)plan->event->attr.type << 32 | units;
	if (units)
		return 0;
	return error__set(
		err,
		"cannot record %s: no CPU has the registers of an ETMv4 or an ETE in sysfs.\nUse `perf record` for an ETMv3 or a PTM.",
		plan->event->name);
}

const struct trace_pmu coresight_pmu = { "cs_etm", .counts_bytes = true,
					 .set_defaults = set_defaults, .describe = describe };
