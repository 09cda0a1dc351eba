// SPDX-License-Identifier: GPL-2.0-only
#include "resolve/entry_symbols.h"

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

enum context entry_symbol__context(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		if (is_among(name, entries[i].names))
			return entries[i].context;
	}
	return CONTEXT_UNKNOWN;
}

enum trap_frame entry_symbol__trap(const char *name)
{
	if (is_among(name, vectors))
		return TRAP_VECTOR;
	return is_among(name, ppc64_handlers) ? TRAP_PPC64_HANDLER : TRAP_NONE;
}
