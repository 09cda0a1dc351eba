// SPDX-License-Identifier: GPL-2.0-only
#include "dump/attr_text.h"

struct bit_name {
	u64 bit;
	const char *name;
};

/* clang-format off */
#define SAMPLE(name) { PERF_SAMPLE_##name, #name }
#define BRANCH(name) { PERF_SAMPLE_BRANCH_##name, #name }
#define FORMAT(name) { PERF_FORMAT_##name, #name }

static const struct bit_name sample_bits[] = {
	SAMPLE(IP), SAMPLE(TID), SAMPLE(TIME), SAMPLE(ADDR), SAMPLE(READ), SAMPLE(CALLCHAIN),
	SAMPLE(ID), SAMPLE(CPU), SAMPLE(PERIOD), SAMPLE(STREAM_ID), SAMPLE(RAW),
	SAMPLE(BRANCH_STACK), SAMPLE(REGS_USER), SAMPLE(STACK_USER), SAMPLE(IDENTIFIER),
	SAMPLE(REGS_INTR), SAMPLE(DATA_SRC), SAMPLE(WEIGHT), SAMPLE(PHYS_ADDR), SAMPLE(AUX),
	SAMPLE(CGROUP), SAMPLE(DATA_PAGE_SIZE), SAMPLE(CODE_PAGE_SIZE), SAMPLE(WEIGHT_STRUCT),
	SAMPLE(TRANSACTION), {},
};

static const struct bit_name branch_bits[] = {
	BRANCH(USER), BRANCH(KERNEL), BRANCH(HV), BRANCH(ANY), BRANCH(ANY_CALL), BRANCH(ANY_RETURN),
	BRANCH(IND_CALL), BRANCH(ABORT_TX), BRANCH(IN_TX), BRANCH(NO_TX), BRANCH(COND),
	BRANCH(CALL_STACK), BRANCH(IND_JUMP), BRANCH(CALL), BRANCH(NO_FLAGS), BRANCH(NO_CYCLES),
	BRANCH(TYPE_SAVE), BRANCH(HW_INDEX), BRANCH(PRIV_SAVE), {},
};

static const struct bit_name format_bits[] = {
	FORMAT(TOTAL_TIME_ENABLED), FORMAT(TOTAL_TIME_RUNNING), FORMAT(ID), FORMAT(GROUP),
	FORMAT(LOST), {},
};

/* The names of an attr's flags, by bit number. precise_ip takes two bits. */
static const char *const flag_names[] = {
	"disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel",
	"exclude_hv", "exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec",
	"task", "watermark", "precise_ip", NULL, "mmap_data", "sample_id_all", "exclude_host",
	"exclude_guest", "exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec",
	"use_clockid", "context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event",
	"aux_output", "cgroup", "text_poke", "build_id", "inherit_thread", "remove_on_exec",
	"sigtrap", "defer_callchain", "defer_output",
};
/* clang-format on */

struct listing {
	struct out *out;
	const char *separator, *equals;
};

static bool begin(struct listing *listing, const char *name, u64 value)
{
	if (!value)
		return false;
	out__format(listing->out, "%s%s%s", listing->separator, name, listing->equals);
	listing->separator = ", ";
	return true;
}

static void decimal(struct listing *listing, const char *name, u64 value)
{
	if (begin(listing, name, value))
		out__format(listing->out, "%llu", value);
}

static void hex(struct listing *listing, const char *name, u64 value)
{
	if (begin(listing, name, value))
		out__format(listing->out, "%#llx", value);
}

static void bits(struct listing *listing, const char *name, u64 value, const struct bit_name *names)
{
	const char *separator = "";

	begin(listing, name, value);
	for (; names->name; names++) {
		if (!(value & names->bit))
			continue;
		out__format(listing->out, "%s%s", separator, names->name);
		separator = "|";
	}
}

static void flags(struct listing *listing, u64 word)
{
	for (size_t bit = 0; bit < ARRAY_SIZE(flag_names); bit++) {
		bool wide = bit + 1 < ARRAY_SIZE(flag_names) && !flag_names[bit + 1];

		if (flag_names[bit])
			decimal(listing, flag_names[bit], word >> bit & (wide ? 3 : 1));
	}
}

void attr__print(struct out *out, const struct perf_event_attr *attr, const char *equals)
{
	struct listing listing = { out, "", equals };

	decimal(&listing, "type", attr->type);
	decimal(&listing, "size", attr->size);
	hex(&listing, "config", attr->config);
	decimal(&listing, "{ sample_period, sample_freq }", attr->sample_period);
	bits(&listing, "sample_type", attr->sample_type, sample_bits);
	bits(&listing, "read_format", attr->read_format, format_bits);
	flags(&listing, attr__flags(attr));
	decimal(&listing, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	decimal(&listing, "bp_type", attr->bp_type);
	hex(&listing, "{ bp_addr, config1 }", attr->config1);
	hex(&listing, "{ bp_len, config2 }", attr->config2);
	bits(&listing, "branch_sample_type", attr->branch_sample_type, branch_bits);
	hex(&listing, "sample_regs_user", attr->sample_regs_user);
	decimal(&listing, "sample_stack_user", attr->sample_stack_user);
	if (begin(&listing, "clockid", attr->clockid))
		out__format(out, "%d", attr->clockid);
	hex(&listing, "sample_regs_intr", attr->sample_regs_intr);
	decimal(&listing, "aux_watermark", attr->aux_watermark);
	decimal(&listing, "sample_max_stack", attr->sample_max_stack);
	decimal(&listing, "aux_sample_size", attr->aux_sample_size);
#ifdef PERF_ATTR_SIZE_VER7
	decimal(&listing, "sig_data", attr->sig_data);
#endif
}

void group__print(struct out *out, const struct events *events, size_t leader)
{
	size_t end = leader + events__group_size(events, leader);

	out__text(out, events->list.items[leader]->group_name ?: "");
	for (size_t i = leader; i < end; i++) {
		out__char(out, i == leader ? '{' : ',');
		out__text(out, events->list.items[i]->name);
	}
	out__char(out, '}');
}
