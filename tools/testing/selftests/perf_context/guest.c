// SPDX-License-Identifier: GPL-2.0-only
#include <asm/processor-flags.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "guest.h"

#define MEMORY_SIZE (2 << 20)
#define PAGE 0x1000

/* Physical addresses. */
enum {
	GDT = 0x1000,
	IDT = 0x2000,
	TSS = 0x3000,
	PML4 = 0x4000,
	USER_PDPT = 0x5000,
	USER_PD = 0x6000,
	USER_PT = 0x7000,
	KERNEL_PDPT = 0x8000,
	KERNEL_PD = 0x9000,
	PAE_PDPT = 0xa020,
	PD_32 = 0xb000,
	STACK_TOP = 0x40000,
	HANDLER_STACK_TOP = 0x50000,
};

enum {
	PRESENT = 0x1,
	WRITABLE = 0x2,
	USER = 0x4,
	LARGE = 0x80
};
enum {
	KERNEL_CS = 0x08,
	KERNEL_SS = 0x10,
	USER_CS = 0x1b,
	USER_SS = 0x23
};
enum {
	NMI_VECTOR = 2,
	IRQ_VECTOR = 32
};

#define EFER_LONG_MODE 0x500
#define CPUID_ENTRIES 256

static uint64_t symbol_offset(const char *name)
{
	const struct guest_symbol *symbol = guest_symbols;

	while (strcmp(symbol->name, name) != 0)
		symbol++;
	return GUEST_CODE + symbol->offset;
}

uint64_t scene__base(const struct scene *scene)
{
	if (scene->paging == PAGING_NONE)
		return 0;
	return scene->user || scene->paging != PAGING_64 ? GUEST_USER_BASE : GUEST_KERNEL_BASE;
}

static uint64_t *table(const struct guest *guest, uint64_t address)
{
	return guest->memory + address / sizeof(uint64_t);
}

static void write_page_tables(const struct guest *guest)
{
	const uint64_t kernel = PRESENT | WRITABLE, user = kernel | USER;

	table(guest, PML4)[0] = USER_PDPT | user;
	table(guest, USER_PDPT)[0] = USER_PD | user;
	table(guest, USER_PD)[GUEST_USER_BASE >> 21] = USER_PT | user;
	for (uint64_t page = 0; page < MEMORY_SIZE / PAGE; page++)
		table(guest, USER_PT)[page] = page * PAGE | user;

	table(guest, PML4)[511] = KERNEL_PDPT | kernel;
	table(guest, KERNEL_PDPT)[GUEST_KERNEL_BASE >> 30 & 511] = KERNEL_PD | kernel;
	table(guest, KERNEL_PD)[GUEST_KERNEL_BASE >> 21 & 511] = LARGE | kernel;

	table(guest, PAE_PDPT)[0] = USER_PD | PRESENT;
	/* The second of two 32-bit entries. */
	table(guest, PD_32)[0] = (LARGE | user) << 32;
}

static void write_gate(const struct guest *guest, int vector, const char *handler)
{
	uint64_t address = GUEST_KERNEL_BASE + symbol_offset(handler);
	uint64_t *gate = table(guest, IDT) + 2 * vector;

	gate[0] = (address & 0xffff) | KERNEL_CS << 16 | 0x8eULL << 40 | address >> 16 << 48;
	gate[1] = address >> 32;
}

static void write_descriptors(const struct guest *guest)
{
	static const uint64_t gdt[] = { 0, 0x00af9b000000ffff, 0x00cf93000000ffff,
					0x00affb000000ffff, 0x00cff3000000ffff };
	const uint64_t rsp0 = GUEST_KERNEL_BASE + HANDLER_STACK_TOP;

	memcpy(table(guest, GDT), gdt, sizeof(gdt));
	memcpy((char *)table(guest, TSS) + 4, &rsp0, sizeof(rsp0));
	write_gate(guest, NMI_VECTOR, "asm_exc_nmi");
	write_gate(guest, IRQ_VECTOR, "asm_common_interrupt");
}

static struct kvm_segment flat_segment(uint16_t selector, uint8_t type, bool is_64)
{
	return (struct kvm_segment){ .limit = UINT32_MAX,
				     .selector = selector,
				     .type = type,
				     .present = 1,
				     .dpl = selector & 3,
				     .db = !is_64,
				     .s = 1,
				     .l = is_64,
				     .g = 1 };
}

static void set_mode(const struct guest *guest)
{
	static const uint64_t roots[] = { PML4, PAE_PDPT, PD_32, 0 };
	const struct scene *scene = &guest->scene;
	bool is_64 = scene->paging == PAGING_64;
	struct kvm_sregs regs;

	must(ioctl(guest->vcpu, KVM_GET_SREGS, &regs));
	regs.cs = flat_segment(scene->user ? USER_CS : KERNEL_CS, 11, is_64);
	regs.ss = flat_segment(scene->user ? USER_SS : KERNEL_SS, 3, false);
	regs.tr = (struct kvm_segment){
		.base = GUEST_KERNEL_BASE + TSS, .limit = 103, .type = 11, .present = 1
	};
	regs.gdt = (struct kvm_dtable){ .base = GUEST_KERNEL_BASE + GDT, .limit = PAGE - 1 };
	regs.idt = (struct kvm_dtable){ .base = GUEST_KERNEL_BASE + IDT, .limit = PAGE - 1 };
	regs.cr0 = X86_CR0_PE | (scene->paging == PAGING_NONE ? 0 : X86_CR0_PG);
	regs.cr3 = roots[scene->paging];
	regs.cr4 = scene->paging == PAGING_32 ? X86_CR4_PSE : X86_CR4_PAE;
	regs.efer = is_64 ? EFER_LONG_MODE : 0;
	must(ioctl(guest->vcpu, KVM_SET_SREGS, &regs));
}

static void set_registers(const struct guest *guest)
{
	const struct scene *scene = &guest->scene;
	struct kvm_regs regs = {
		.rip = scene__base(scene) + symbol_offset(scene->frame_pointer ? "idle" : "start"),
		.rsp = scene__base(scene) + STACK_TOP,
		.rbp = scene->frame_pointer,
		.r12 = scene->stay,
		.rflags = X86_EFLAGS_FIXED | X86_EFLAGS_IF | X86_EFLAGS_IOPL,
	};

	must(ioctl(guest->vcpu, KVM_SET_REGS, &regs));
}

/* KVM allows long mode only to a CPU that has it. */
static void set_cpuid(const struct guest *guest, int kvm)
{
	struct kvm_cpuid2 *cpuid = malloc(sizeof(*cpuid) + CPUID_ENTRIES * sizeof(*cpuid->entries));

	check(cpuid);
	cpuid->nent = CPUID_ENTRIES;
	must(ioctl(kvm, KVM_GET_SUPPORTED_CPUID, cpuid));
	must(ioctl(guest->vcpu, KVM_SET_CPUID2, cpuid));
	free(cpuid);
}

static void create(struct guest *guest)
{
	struct kvm_userspace_memory_region region = { .memory_size = MEMORY_SIZE };
	int kvm = open("/dev/kvm", O_RDWR), vm;

	if (kvm < 0)
		skip("needs /dev/kvm");
	guest->memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(guest->memory != MAP_FAILED);
	region.userspace_addr = (uintptr_t)guest->memory;
	vm = must(ioctl(kvm, KVM_CREATE_VM, 0));
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	guest->vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0));
	set_cpuid(guest, kvm);
	guest->run = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, guest->vcpu, 0);
	check(guest->run != MAP_FAILED);
}

struct guest guest__start(struct scene scene)
{
	struct guest guest = { .scene = scene };

	/* A walk ends at a page that NUMA balancing has unmapped. Having a policy stops that. */
	syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
	create(&guest);
	memcpy(table(&guest, GUEST_CODE), guest_code, guest_code_end - guest_code);
	write_page_tables(&guest);
	write_descriptors(&guest);
	set_mode(&guest);
	set_registers(&guest);
	if (scene.frame_pointer)
		return guest;

	must(ioctl(guest.vcpu, KVM_RUN, 0));
	check_eq(guest.run->exit_reason, KVM_EXIT_IO);
	if (scene.injection == INJECT_NMI)
		must(ioctl(guest.vcpu, KVM_NMI, 0));
	if (scene.injection == INJECT_INTERRUPT)
		must(ioctl(guest.vcpu, KVM_INTERRUPT, &(struct kvm_interrupt){ IRQ_VECTOR }));
	return guest;
}

static void interrupt_run(int signal)
{
	(void)signal;
}

void guest__run(const struct guest *guest, unsigned int milliseconds)
{
	struct timeval time = { milliseconds / 1000, milliseconds % 1000 * 1000 };

	must(sigaction(SIGPROF, &(struct sigaction){ .sa_handler = interrupt_run }, NULL));
	/* It repeats, in case the first signal comes before the guest is entered. */
	must(setitimer(ITIMER_PROF, &(struct itimerval){ time, time }, NULL));
	ioctl(guest->vcpu, KVM_RUN, 0);
	must(setitimer(ITIMER_PROF, &(struct itimerval){}, NULL));
	check_eq(guest->run->exit_reason, KVM_EXIT_INTR);
}
