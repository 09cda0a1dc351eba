// SPDX-License-Identifier: GPL-2.0-only
#include "request/sampling.h"

#include <strings.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "request/event_syntax.h"

#define DEFAULT_FREQUENCY 4000
#define FREQUENCY_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"

struct word {
	const char *name; /* NULL ends a list */
	u64 value;
};

static const struct word clocks[] = {
	{ "monotonic", CLOCK_MONOTONIC },
	{ "mono", CLOCK_MONOTONIC },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "raw", CLOCK_MONOTONIC_RAW },
	{ "realtime", CLOCK_REALTIME },
	{ "real", CLOCK_REALTIME },
	{ "boottime", CLOCK_BOOTTIME },
	{ "boot", CLOCK_BOOTTIME },
	{ "tai", CLOCK_TAI },
	{},
};

#define BRANCH(name, bit)                      \
	{                                      \
		name, PERF_SAMPLE_BRANCH_##bit \
	}

static const struct word branch_types[] = {
	BRANCH("u", USER),
	BRANCH("k", KERNEL),
	BRANCH("hv", HV),
	BRANCH("any", ANY),
	BRANCH("any_call", ANY_CALL),
	BRANCH("any_ret", ANY_RETURN),
	BRANCH("ind_call", IND_CALL),
	BRANCH("ind_jmp", IND_JUMP),
	BRANCH("call", CALL),
	BRANCH("cond", COND),
	BRANCH("abort_tx", ABORT_TX),
	BRANCH("in_tx", IN_TX),
	BRANCH("no_tx", NO_TX),
	BRANCH("no_flags", NO_FLAGS),
	BRANCH("no_cycles", NO_CYCLES),
	BRANCH("save_type", TYPE_SAVE),
	BRANCH("stack", CALL_STACK),
	BRANCH("hw_index", HW_INDEX),
	BRANCH("priv", PRIV_SAVE),
	{},
};

static const struct word *find_word(const struct word *words, const char *name)
{
	while (words->name && strcasecmp(words->name, name) != 0)
		words++;
	return words->name ? words : NULL;
}

int sampling__parse_clock(struct sampling *sampling, const char *text, struct error *err)
{
	char *copy __autofree = xstrdup(text);
	const char *name = text__trim(copy);
	const struct word *clock = find_word(clocks, text__after(name, "CLOCK_") ?: name);
	u64 number;

	if (!clock && !text__parse_u64(name, &number, err)) {
		for (clock = clocks; clock->name && clock->value != number;)
			clock++;
	}
	if (!clock || !clock->name)
		return error__usage(
			err, "'%s' is not monotonic, monotonic_raw, realtime, boottime or tai.",
			name);
	sampling->has_clock = true;
	sampling->clock = clock->value;
	return 0;
}

int sampling__parse_branch_types(struct sampling *sampling, const char *text, struct error *err)
{
	char *copy __autofree = xstrdup(text);
	char *rest = copy;

	for (const char *name; (name = text__next(&rest, LIST_SEPARATORS));) {
		const struct word *type = find_word(branch_types, name);

		if (!type)
			return error__usage(
				err,
				"'%s' is not a kind of branch, such as any, any_call, any_ret, cond, u or k.",
				name);
		sampling->branch_types |= type->value;
	}
	if (!(sampling->branch_types & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		sampling->branch_types |= PERF_SAMPLE_BRANCH_ANY;
	return 0;
}

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* A frequency would keep about one in a hundred of these, and they come in bursts. */
static bool defaults_to_every_event(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	       is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ) ||
	       is_software(attr, PERF_COUNT_SW_ALIGNMENT_FAULTS) ||
	       is_software(attr, PERF_COUNT_SW_EMULATION_FAULTS);
}

/* Where the kernel counts in software, PERF_SAMPLE_PERIOD makes every event a sample. */
static bool period_field_defeats_period(const struct perf_event_attr *attr)
{
	if (attr->freq || attr->sample_period == 1)
		return false;
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && attr->config != PERF_COUNT_SW_CPU_CLOCK &&
		attr->config != PERF_COUNT_SW_TASK_CLOCK);
}

static int limit_frequency(const struct sampling *sampling, struct perf_event_attr *attr,
			   struct notes *notes, struct error *err)
{
	s64 limit;

	if (!attr->freq || file__read_number(FREQUENCY_LIMIT, &limit) ||
	    attr->sample_freq <= (u64)limit)
		return 0;
	if (attr->sample_freq != SAMPLING_HIGHEST_FREQUENCY) {
		if (sampling->strict_frequency)
			return error__set(
				err,
				"cannot sample at %llu Hz: kernel.perf_event_max_sample_rate is %lld.\nAsk for less, or raise it.",
				attr->sample_freq, limit);
		notes__add(
			notes,
			"sampling at %lld Hz, not %llu: that is kernel.perf_event_max_sample_rate.",
			limit, attr->sample_freq);
	}
	attr->sample_freq = limit;
	return 0;
}

static void set_rate(const struct sampling *sampling, struct perf_event_attr *attr,
		     struct notes *notes)
{
	bool chosen = attr->sample_period || sampling->period;

	if (!attr->sample_period) {
		attr->freq = !sampling->period &&
			     (sampling->frequency || !defaults_to_every_event(attr));
		attr->sample_period = attr->freq       ? sampling->frequency ?: DEFAULT_FREQUENCY :
				      sampling->period ?:
							 1;
	}
	if (period_field_defeats_period(attr)) {
		if (sampling->with_period)
			notes__add(
				notes,
				"-P would make the kernel ignore the period of software events, so their samples go without it. Readers take it from the header.");
	} else if (attr->freq || sampling->with_period || attr->type == PERF_TYPE_TRACEPOINT ||
		   (!chosen && attr->type != PERF_TYPE_BREAKPOINT)) {
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
}

static u64 chosen_fields(const struct sampling *sampling, const struct perf_event_attr *attr,
			 const struct target *target)
{
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	/* The struct has only 32 bits for the weight, and a fault may last over 4 seconds. */
	u64 weight = is_tracepoint ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT;

	return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	       (sampling->with_raw || is_tracepoint ? PERF_SAMPLE_RAW | PERF_SAMPLE_CPU : 0) |
	       (sampling->with_cpu || target__is_cpus(target) ? PERF_SAMPLE_CPU : 0) |
	       (sampling->with_cgroup ? PERF_SAMPLE_CGROUP : 0) |
	       (sampling->with_identifier ? PERF_SAMPLE_IDENTIFIER : 0) |
	       (sampling->with_weight ? weight : 0) |
	       (sampling->with_address ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
	       (sampling->with_physical_address ? PERF_SAMPLE_PHYS_ADDR : 0) |
	       (sampling->with_data_page_size ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
	       (sampling->with_code_page_size ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
	       (sampling->branch_types ? PERF_SAMPLE_BRANCH_STACK : 0);
}

static void set_flags(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->branch_sample_type = sampling->branch_types;
	/* By default the clock of jitdump files and of most logs, so that their times compare. */
	attr->use_clockid = 1;
	attr->clockid = sampling->has_clock ? sampling->clock : CLOCK_MONOTONIC;
	attr->exclude_callchain_kernel = sampling->user_callchains;
	attr->exclude_callchain_user = sampling->kernel_callchains;
	if (sampling->all_user || sampling->all_kernel) {
		attr->exclude_kernel = sampling->all_user;
		attr->exclude_user = sampling->all_kernel;
	}
	attr->read_format = PERF_FORMAT_ID;
	attr->inherit_stat = sampling->thread_counts;
	if (sampling->thread_counts)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
}

static int set_call_graph(const struct sampling *sampling, struct event_request *request,
			  struct error *err)
{
	const struct call_graph *own = &request->call_graph, *common = &sampling->call_graph;
	const struct call_graph graph = { own->mode ?: common->mode,
					  own->stack_size ?: common->stack_size,
					  own->max_depth ?: common->max_depth };

	return call_graph__apply(&graph, &request->event->attr, err);
}

/* With :S only the leader samples, and each sample holds the counts of the whole group. */
static void join_sampling_leader(const struct requests *requests, struct event *event)
{
	struct perf_event_attr *leader = &requests->list.items[event->leader].event->attr;

	if (event->leader == event->index || !(leader->sample_type & PERF_SAMPLE_READ))
		return;
	leader->read_format |= PERF_FORMAT_GROUP;
	event->attr.read_format = leader->read_format;
	event->attr.sample_type |= PERF_SAMPLE_READ;
	event->attr.freq = 0;
	event->attr.sample_period = 0;
}

static void ask_for_tracking(const struct sampling *sampling, struct requests *requests)
{
	struct perf_event_attr *attr = &requests->list.items[0].event->attr;

	sideband__set_bits(attr);
	attr__change_flag(attr, ATTR_BUILD_ID, !sampling->no_build_ids);
	attr->context_switch = sampling->switch_events;
	attr__change_flag(attr, ATTR_CGROUP, sampling->with_cgroup);
	/* perf's unwinder finds a binary's tables through its mappings of data. */
	vec__for_each(&requests->list, request)
		attr->mmap_data |= !!(request->event->attr.sample_type &
				      (PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER));
}

static int add_default_event(struct requests *requests, struct error *err)
{
	if (event_syntax__parse(requests, "cycles", err))
		return -1;
	vec__for_each(&requests->list, request) {
		request->most_precise = true;
		request->event->attr.precise_ip = MOST_PRECISE;
	}
	return 0;
}

static int check_choices(const struct sampling *sampling, const struct requests *requests,
			 struct error *err)
{
	if (sampling->period && sampling->frequency)
		return error__usage(err,
				    "-c and -F both set how often to sample. Give one of them.");
	if (sampling->all_user && sampling->all_kernel)
		return error__usage(
			err, "--all-user and --all-kernel exclude each other. Give one of them.");
	vec__for_each(&requests->list, request) {
		if (request->tool)
			return error__usage(err,
					    "%s cannot be sampled. It is for `faultline stat`.",
					    request->event->name);
	}
	return 0;
}

int sampling__apply(const struct sampling *sampling, struct requests *requests,
		    const struct target *target, struct notes *notes, struct error *err)
{
	if (check_choices(sampling, requests, err) ||
	    (!requests->list.count && add_default_event(requests, err)))
		return -1;
	vec__for_each(&requests->list, request) {
		struct perf_event_attr *attr = &request->event->attr;

		request->or_cpu_clock = attr->type == PERF_TYPE_HARDWARE &&
					attr->config == PERF_COUNT_HW_CPU_CYCLES;
		attr->sample_type |= chosen_fields(sampling, attr, target);
		set_flags(sampling, attr);
		set_rate(sampling, attr, notes);
		if (limit_frequency(sampling, attr, notes, err) ||
		    set_call_graph(sampling, request, err))
			return -1;
		join_sampling_leader(requests, request->event);
	}
	ask_for_tracking(sampling, requests);
	return 0;
}

void sampling__note_fallbacks(const struct requests *requests, struct notes *notes)
{
	vec__for_each(&requests->list, request) {
		if (request->made_cpu_clock)
			notes__add(notes,
				   "this machine cannot sample cycles; using cpu-clock instead.");
		if (request->lacks_page_sizes)
			notes__add(
				notes,
				"the samples have no page sizes: those need Linux 5.11 or later.");
		if (request->made_user_only)
			notes__add(
				notes,
				"recording user mode only: kernel.perf_event_paranoid keeps users from kernel mode.");
	}
}
