// SPDX-License-Identifier: GPL-2.0-only
/*
 * The frame-pointer chain of the guest that a perf sample interrupted.
 *
 * This runs in the interrupt or NMI that made the vCPU exit. KVM's own page
 * walker may sleep and sets accessed bits, so the one here only reads, and
 * gives up at a page that is not resident. The guest controls all that is read:
 * it can make its own chain wrong, but can make us read only MAX_READS words.
 */
#include <linux/kvm_host.h>
#include <linux/perf_context.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "mmu.h"
#include "smm.h"
#include "x86.h"

#define PTE_ADDRESS GENMASK_ULL(51, PAGE_SHIFT)
#define RFLAGS_RESERVED (GENMASK_ULL(63, 22) | BIT(15) | BIT(5) | BIT(3))

/* That is enough for 127 frames on 25 pages of stack. */
#define MAX_READS 512

struct guest_walk {
	struct kvm_vcpu *vcpu;
	struct kvm_memslots *slots;
	unsigned long cs_base, ss_base;
	unsigned int word; /* bytes in a stack slot */
	u16 kernel_cs;
	bool user; /* the frames are user code's, which sees only user pages */
	bool nmi; /* the frames are an NMI handler's */
	unsigned int reads;
	u64 page; /* the last that was translated, if @frame is valid */
	gpa_t frame;
};

/* What a 64-bit CPU pushes when it takes an interrupt. */
struct iret_frame {
	u64 ip, cs, flags, sp, ss;
};

/* Reads a little-endian value, which must lie within one page. */
static bool read_physical(struct guest_walk *walk, gpa_t gpa, unsigned int size, u64 *value)
{
	struct kvm_memory_slot *slot = search_memslots(walk->slots, gpa_to_gfn(gpa), false);
	unsigned long hva;

	if (++walk->reads > MAX_READS)
		return false;
	if (!slot || (slot->flags & KVM_MEMSLOT_INVALID) || offset_in_page(gpa) + size > PAGE_SIZE)
		return false;

	hva = __gfn_to_hva_memslot(slot, gpa_to_gfn(gpa)) + offset_in_page(gpa);
	*value = 0;
	return !copy_from_user_nmi(value, (const void __user *)hva, size);
}

static unsigned int paging_levels(struct kvm_vcpu *vcpu)
{
	if (is_long_mode(vcpu))
		return kvm_is_cr4_bit_set(vcpu, X86_CR4_LA57) ? 5 : 4;
	return is_pae(vcpu) ? 3 : 2;
}

static gpa_t translate(struct guest_walk *walk, u64 address)
{
	struct kvm_vcpu *vcpu = walk->vcpu;
	unsigned int levels = paging_levels(vcpu);
	unsigned int pte_size = levels == 2 ? 4 : 8;
	unsigned int bits = PAGE_SHIFT - ilog2(pte_size);
	gpa_t table = kvm_read_cr3(vcpu) & (levels == 3 ? GENMASK(31, 5) : PTE_ADDRESS);

	if (!is_paging(vcpu))
		return address;
	if (levels > 3 && !__is_canonical_address(address, PAGE_SHIFT + levels * bits))
		return INVALID_GPA;

	for (unsigned int level = levels;; level--) {
		unsigned int shift = PAGE_SHIFT + (level - 1) * bits;
		u64 index = (address >> shift) & (BIT(bits) - 1);
		u64 offset = BIT_ULL(shift) - 1;
		u64 pte;

		if (!read_physical(walk, table + index * pte_size, pte_size, &pte) ||
		    !(pte & PT_PRESENT_MASK))
			return INVALID_GPA;

		table = pte & PTE_ADDRESS;
		/* PAE's top level has neither permissions nor large pages. */
		if (levels == 3 && level == 3)
			continue;
		if (walk->user && !(pte & PT_USER_MASK))
			return INVALID_GPA;
		if (level == 1 || ((pte & PT_PAGE_SIZE_MASK) && (levels > 2 || is_pse(vcpu))))
			return (table & ~offset) | (address & offset);
	}
}

static u64 linear_address(const struct guest_walk *walk, unsigned long base, u64 offset)
{
	return walk->word == 8 ? offset : (u32)(base + offset);
}

static bool read_stack(struct guest_walk *walk, u64 offset, u64 *value)
{
	u64 address = linear_address(walk, walk->ss_base, offset);

	if (walk->frame == INVALID_GPA || walk->page != (address & PAGE_MASK)) {
		walk->page = address & PAGE_MASK;
		walk->frame = translate(walk, walk->page);
	}
	return walk->frame != INVALID_GPA &&
	       read_physical(walk, walk->frame + offset_in_page(address), walk->word, value);
}

/* False if what lies at @offset does not look like one. */
static bool read_iret_frame(struct guest_walk *walk, u64 offset, struct iret_frame *frame)
{
	if (walk->word != 8 || walk->user ||
	    !read_stack(walk, offset + offsetof(struct iret_frame, cs), &frame->cs))
		return false;

	if (frame->cs != walk->kernel_cs && (frame->cs > U16_MAX || (frame->cs & 3) != 3))
		return false;

	return read_stack(walk, offset + offsetof(struct iret_frame, flags), &frame->flags) &&
	       (frame->flags & (RFLAGS_RESERVED | X86_EFLAGS_FIXED)) == X86_EFLAGS_FIXED &&
	       read_stack(walk, offset + offsetof(struct iret_frame, ss), &frame->ss) &&
	       frame->ss <= U16_MAX && (frame->ss & 3) == (frame->cs & 3);
}

/* The frames that follow are those of the code that @frame returns to. */
static void cross_interrupt(struct guest_walk *walk, struct perf_callchain_entry_ctx *entry,
			    const struct iret_frame *frame)
{
	walk->user = frame->cs & 3;
	walk->frame = INVALID_GPA;
	if (walk->user)
		perf_callchain_switch(entry, PERF_CONTEXT_GUEST_USER);
	else if (walk->nmi)
		perf_callchain_switch(entry, PERF_CONTEXT_GUEST_KERNEL);
	walk->nmi = false;
}

/* Stores the caller of the frame at @fp. Returns its frame pointer, or 0 at the end. */
static u64 store_caller(struct guest_walk *walk, struct perf_callchain_entry_ctx *entry, u64 fp)
{
	/* Linux's entry code points at the registers that it saved, with bit 0 set. */
	bool saved_regs = fp & 1;
	u64 next_at = saved_regs ? fp - 1 + offsetof(struct pt_regs, bp) : fp;
	u64 ip_at = saved_regs ? fp - 1 + offsetof(struct pt_regs, ip) : fp + walk->word;
	struct iret_frame frame;
	u64 next, ip;

	if (!read_stack(walk, next_at, &next) || !read_stack(walk, ip_at, &ip) || !ip)
		return 0;

	if (read_iret_frame(walk, ip_at, &frame))
		cross_interrupt(walk, entry, &frame);
	else if (saved_regs)
		return 0;

	if (perf_callchain_store(entry, linear_address(walk, walk->cs_base, ip)))
		return 0;
	return next;
}

/*
 * The CPU blocks NMIs from the delivery of one to the next IRET. Nothing like
 * that holds for other interrupts: a handler may acknowledge its own at once.
 */
static bool guest_in_nmi(struct kvm_vcpu *vcpu)
{
	return !vcpu->arch.nmi_injected && !is_smm(vcpu) && kvm_x86_call(get_nmi_mask)(vcpu);
}

static void walk_stack(struct guest_walk *walk, struct perf_callchain_entry_ctx *entry)
{
	struct kvm_vcpu *vcpu = walk->vcpu;
	u64 fp = kvm_register_read_raw(vcpu, VCPU_REGS_RBP) &
		 GENMASK_ULL(walk->word * BITS_PER_BYTE - 1, 0);
	struct kvm *kvm = vcpu->kvm;
	int idx;

	/*
	 * The vCPU dropped kvm->srcu to enter the guest. On x86 the read side
	 * is NMI-safe as it is, and srcu_read_lock_nmisafe() only adds a check
	 * that all the other readers use it too.
	 */
	idx = __srcu_read_lock_nmisafe(&kvm->srcu);
	walk->slots = rcu_dereference_raw(kvm->memslots[kvm_arch_vcpu_memslots_id(vcpu)]);
	while (fp)
		fp = store_caller(walk, entry, fp);
	__srcu_read_unlock_nmisafe(&kvm->srcu, idx);
}

void kvm_arch_guest_callchain(struct perf_callchain_entry_ctx *entry)
{
	struct kvm_vcpu *vcpu = kvm_get_running_vcpu();
	struct guest_walk walk = { .vcpu = vcpu, .frame = INVALID_GPA };
	struct kvm_segment cs, ss;

	if (vcpu->arch.guest_state_protected)
		return;

	/* A nested guest's page tables hold addresses that only its hypervisor can resolve. */
	if (is_guest_mode(vcpu)) {
		perf_callchain_store(entry, kvm_rip_read(vcpu));
		return;
	}

	kvm_get_segment(vcpu, &cs, VCPU_SREG_CS);
	kvm_get_segment(vcpu, &ss, VCPU_SREG_SS);
	walk.cs_base = cs.base;
	walk.ss_base = ss.base;
	walk.word = is_long_mode(vcpu) && cs.l ? 8 : cs.db ? 4 : 2;
	walk.kernel_cs = cs.selector;
	walk.user = !kvm_arch_vcpu_in_kernel(vcpu);
	walk.nmi = !walk.user && guest_in_nmi(vcpu);

	if (walk.nmi)
		perf_callchain_switch(entry, PERF_CONTEXT_GUEST_NMI);
	if (!perf_callchain_store(entry, linear_address(&walk, cs.base, kvm_rip_read(vcpu))))
		walk_stack(&walk, entry);
}
