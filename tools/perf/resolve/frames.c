// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/frames.h"

#define NO_FRAME U32_MAX

struct place {
	struct binary *binary;
	u64 offset;
	u64 kind;
};

void frames__init(struct frames *frames)
{
	table__init(&frames->by_place, sizeof(struct place), sizeof(u32));
}

void frames__exit(struct frames *frames)
{
	vec__exit(&frames->list);
	table__exit(&frames->by_place);
}

static u64 listed_offset(const struct mapping *mapping, u64 address)
{
	if (!mapping || !mapping->binary || binary__is_jit(mapping->binary) ||
	    mapping__is_kernel(mapping))
		return address;
	return address - mapping->start + mapping->offset;
}

static u32 intern(struct frames *frames, const struct place *place, const struct mapping *mapping,
		  u64 address)
{
	bool added;
	u32 *number = table__get(&frames->by_place, place, &added);

	if (added) {
		*number = frames->list.count;
		vec__add(&frames->list)->frame = (struct frame){
			.binary = place->binary,
			.offset = place->offset,
			.cpumode = place->kind & PERF_RECORD_MISC_CPUMODE_MASK,
			.is_return = place->kind & FRAME_RETURN,
			.unwound = place->kind & FRAME_UNWOUND,
			.listed_offset = listed_offset(mapping, address),
			.address = address,
		};
	}
	return *number;
}

/* A call may be the last instruction of its code, with other code right behind it. */
static u64 jit_offset(struct binary *jit, u64 address, u32 kind, u64 time)
{
	bool back = kind & FRAME_RETURN;

	return binary__jit_offset(jit, address - back, time) + back;
}

static struct place locate(const struct mapping *mapping, u64 address, u32 kind, u64 time)
{
	struct place place = { mapping ? mapping->binary : NULL, address, kind };

	if (!place.binary)
		return place;
	if (binary__is_jit(place.binary))
		place.offset = jit_offset(place.binary, address, kind, time);
	else if (!binary__is_absolute(place.binary))
		place.offset = address - mapping->start + mapping->offset;
	return place;
}

u32 frames__refill(struct frames *frames, struct cached_frame *cached, const struct view *view,
		   u64 address, u32 kind)
{
	u64 tag = view__tag(view, kind);
	const struct mapping *mapping;
	struct place place;

	if (cached->address == address && cached->tag == tag &&
	    frames->list.items[cached->frame].frame.offset ==
		    jit_offset(cached->jit, address, kind, view->time))
		return cached->frame;
	mapping = view->space ? space__find(view->space, address) : NULL;
	place = locate(mapping, address, kind, view->time);
	*cached = (struct cached_frame){
		.address = address,
		.tag = tag,
		.jit = place.binary && binary__is_jit(place.binary) ? place.binary : NULL,
		.frame = intern(frames, &place, mapping, address),
	};
	return cached->frame;
}

u32 frames__boundary(struct frames *frames, enum context context)
{
	if (!frames->boundaries[context]) {
		/* No two boundaries may have one offset, or they would pass for one function. */
		vec__add(&frames->list)->frame = (struct frame){
			.listed_offset = CONTEXT_MARKERS + context,
			.cpumode = context__cpumode(context),
			.boundary = context,
		};
		frames->boundaries[context] = frames->list.count;
	}
	return frames->boundaries[context] - 1;
}

/* A space ends each name, and '*' makes it a prefix. x86's come first, then arm64's and powerpc's. */
static const struct {
	enum context context;
	const char *names;
} entries[] = {
	{ CONTEXT_NMI,
	  "asm_exc_nmi* exc_nmi* fred_exc_nmi default_do_nmi first_nmi repeat_nmi end_repeat_nmi "
	  "nmi do_nmi "
	  "__gic_handle_nmi* gic_handle_nmi generic_handle_domain_nmi handle_domain_nmi "
	  "system_reset_common system_reset_exception soft_nmi_* performance_monitor_exception_nmi " },
	{ CONTEXT_HARDIRQ,
	  "asm_sysvec_* sysvec_* __sysvec_* fred_sysvec_* asm_common_interrupt common_interrupt "
	  "__common_interrupt asm_spurious_interrupt spurious_interrupt "
	  "do_IRQ ret_from_intr apic_timer_interrupt smp_apic_timer_interrupt irq_work_interrupt "
	  "call_function_interrupt call_function_single_interrupt reschedule_interrupt "
	  "el1h_64_irq* el1h_64_fiq* el0t_64_irq* el0t_64_fiq* el0t_32_irq* el1_interrupt "
	  "el0_interrupt __el0_irq_handler_common el1_irq el0_irq* gic_handle_irq "
	  "hardware_interrupt_common* h_virt_irq_common* decrementer_common* h_doorbell_common* "
	  "doorbell_super_common* timer_interrupt doorbell_exception __do_IRQ __do_irq " },
	/* With frame pointers, a sample in a prologue hides the caller. So the callees are here too. */
	{ CONTEXT_SOFTIRQ,
	  "handle_softirqs __do_softirq __softirqentry_text_start net_rx_action net_tx_action "
	  "run_timer_softirq hrtimer_run_softirq tasklet_action tasklet_hi_action rcu_core_si "
	  "blk_done_softirq sched_balance_softirq run_rebalance_domains " },
	{ CONTEXT_KERNEL,
	  "irqentry_exit* raw_irqentry_exit_cond_resched dynamic_irqentry_exit_cond_resched "
	  "preempt_schedule_irq prepare_exit_to_usermode "
	  "arm64_preempt_schedule_irq exit_to_user_mode* do_notify_resume " },
};

static const char vectors[] =
	"asm_exc_* asm_sysvec_* asm_common_interrupt asm_spurious_interrupt asm_fred_entrypoint_kernel "
	"first_nmi repeat_nmi end_repeat_nmi nmi_restore paranoid_exit error_return "
	"common_interrupt_return restore_regs_and_return_to_kernel native_irq_return_iret "
	"page_fault async_page_fault ret_from_intr retint_kernel apic_timer_interrupt "
	"irq_work_interrupt call_function_interrupt call_function_single_interrupt "
	"reschedule_interrupt "
	"el1h_64_irq el1h_64_fiq el1h_64_sync el1h_64_error ret_to_kernel el1_irq el1_sync el1_da "
	"data_access_common* data_access_slb_common* instruction_access_common* alignment_common* "
	"program_check_common* single_step_common* system_reset_common* performance_monitor_common* "
	"hardware_interrupt_common* h_virt_irq_common* decrementer_common* h_doorbell_common* "
	"doorbell_super_common* interrupt_return_srr_kernel interrupt_return_hsrr_kernel ";

/* Of traps, and of preemption. An interrupt's own handlers have a marker behind them. */
static const char ppc64_handlers[] =
	"do_page_fault do_hash_fault do_bad_segment_interrupt alignment_exception "
	"program_check_exception single_step_exception interrupt_exit_kernel_prepare ";

/* A compiler's copy of a function has a suffix, such as ".part.0". */
static bool matches(const char *name, const char *pattern, size_t length)
{
	if (pattern[length - 1] == '*')
		return !strncmp(name, pattern, length - 1);
	return strcspn(name, ".") == length && !strncmp(name, pattern, length);
}

static bool is_among(const char *name, const char *names)
{
	for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
		if (matches(name, names, end - names))
			return true;
	}
	return false;
}

/*
 * Returns the context that a function and its callees are in, or CONTEXT_UNKNOWN if its name does
 * not tell. CONTEXT_KERNEL is for the task's own work on the way out of an interrupt, such as
 * preemption.
 */
static enum context entry_symbol__context(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		if (is_among(name, entries[i].names))
			return entries[i].context;
	}
	return CONTEXT_UNKNOWN;
}

static enum trap_frame entry_symbol__trap(const char *name)
{
	if (is_among(name, vectors))
		return TRAP_VECTOR;
	return is_among(name, ppc64_handlers) ? TRAP_PPC64_HANDLER : TRAP_NONE;
}

const struct symbol *frames__symbol(struct frames *frames, u32 frame)
{
	struct known_frame *known = &frames->list.items[frame];

	if (!known->looked_up && known->frame.binary) {
		known->symbol =
			binary__symbol(known->frame.binary, frame__code_offset(&known->frame));
		if (known->symbol && cpumode__is_kernel(known->frame.cpumode)) {
			known->entry = entry_symbol__context(known->symbol->raw_name);
			known->trap = entry_symbol__trap(known->symbol->raw_name);
		}
	}
	known->looked_up = true;
	return known->symbol;
}

static void index_frames(struct frames *frames, const u32 *numbers)
{
	struct table old = frames->by_place;
	const u32 *number;

	memset(frames->cache, 0, sizeof(frames->cache));
	frames__init(frames);
	table__for_each(&old, number) {
		if (numbers[*number] != NO_FRAME)
			*(u32 *)table__get(&frames->by_place, table__key(&old, number), NULL) =
				numbers[*number];
	}
	table__exit(&old);
}

void frames__compact(struct frames *frames, u32 *numbers)
{
	size_t count = 0;

	for (size_t i = 0; i < frames->list.count; i++) {
		struct known_frame known = frames->list.items[i];

		if (!numbers[i] && !known.frame.boundary) {
			numbers[i] = NO_FRAME;
			continue;
		}
		numbers[i] = count;
		frames->list.items[count++] = known;
		if (known.frame.boundary)
			frames->boundaries[known.frame.boundary] = count;
		if (known.frame.binary)
			binary__keep(known.frame.binary);
	}
	frames->list.count = count;
	index_frames(frames, numbers);
}
