// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each frame follows the marker of the context that it ran in.
 *
 * A test provokes its nesting until a sample shows it. Every other sample that
 * it meets on the way must be right as well.
 */
#include <linux/bpf.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "arch.h"
#include "loopback.h"
#include "sampler.h"
#include "symbols.h"

#define MILLISECOND 1000000

#define DEFERRED_REARM "__hrtimer_rearm_deferred"

/* Stands for any function that is marked __ours. */
#define OURS "(ours)"

/* A marker, and a function among the frames that it labels; NULL if it labels none. */
struct segment {
	uint64_t marker;
	const char *function;
};

#define SEGMENT(marker, function) ((struct segment){ PERF_CONTEXT_##marker, function })
#define OPENING SEGMENT(KERNEL, NULL)
#define IN_NMI SEGMENT(NMI, NMI_FUNCTION)
#define IN_TIMER SEGMENT(HARDIRQ, "hrtimer_interrupt")
#define IN_RECEIVE SEGMENT(SOFTIRQ, "net_rx_action")
#define IN_SEND SEGMENT(KERNEL, "udp_sendmsg")
#define IN_IDLE SEGMENT(KERNEL, "do_idle")
#define IN_KSOFTIRQD SEGMENT(KERNEL, "run_ksoftirqd")
#define IN_USER SEGMENT(USER, OURS)

/* Functions that run in one context only. */
static const struct segment anchors[] = {
	IN_NMI, IN_TIMER, IN_RECEIVE, IN_SEND, IN_IDLE, IN_KSOFTIRQD, IN_USER,
};

static bool is_in(uint64_t address, const char *function)
{
	if (address >= (uintptr_t)__start_ours && address < (uintptr_t)__stop_ours)
		return function && !strcmp(function, OURS);
	return function && !strcmp(function, kernel_function(address));
}

static void check_labels(const struct chain *chain)
{
	uint64_t marker = chain->word[0];

	if (!chain->length || (marker != PERF_CONTEXT_KERNEL && marker != PERF_CONTEXT_USER))
		chain__fail(chain, "it opens with neither KERNEL nor USER");
	for (size_t i = 1; i < chain->length; i++) {
		if (is_marker(chain->word[i])) {
			if (i > 1 && is_marker(chain->word[i - 1]))
				chain__fail(chain, "a marker labels no frame");
			marker = chain->word[i];
			continue;
		}
		for (size_t k = 0; k < COUNT_OF(anchors); k++) {
			if (marker != anchors[k].marker &&
			    is_in(chain->word[i], anchors[k].function))
				chain__fail(chain, anchors[k].function);
		}
	}
}

/* @segments end with a zero, and must be the whole chain. */
static bool has_shape(const struct chain *chain, const struct segment *segments)
{
	size_t i = 0;

	for (; segments->marker; segments++) {
		bool found = !segments->function;

		if (i == chain->length || chain->word[i++] != segments->marker)
			return false;
		for (; segments->function && i < chain->length && !is_marker(chain->word[i]); i++)
			found |= is_in(chain->word[i], segments->function);
		if (!found)
			return false;
	}
	return i == chain->length;
}

static void await(struct sampler sampler, void (*provoke)(void), const struct segment *segments)
{
	struct chain chain = {};
	bool found = false;

	while (!found && is_patient()) {
		sampler__enable(&sampler, true);
		provoke();
		sampler__enable(&sampler, false);
		while (sampler__next(&sampler, &chain)) {
			check_labels(&chain);
			found |= has_shape(&chain, segments);
		}
	}
	if (!found)
		chain__fail(&chain, "no sample has the nesting; this was the last");
}

#define AWAIT(sampler, provoke, ...) \
	await(sampler, provoke, (const struct segment[]){ __VA_ARGS__, {} })

static struct sampler open_tracepoint(const char *name)
{
	return sampler__open(tracepoint_attr(name), 0, -1);
}

static struct sampler open_clock(void)
{
	return sampler__open(software_attr(PERF_COUNT_SW_CPU_CLOCK, MILLISECOND), 0, -1);
}

static __ours void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		asm volatile("");
}

static void user(void)
{
	AWAIT(open_clock(), spin, IN_USER);
}

static void syscall_over_user(void)
{
	AWAIT(open_tracepoint("net/net_dev_queue"), send_some, IN_SEND, IN_USER);
}

static void softirq_over_syscall(void)
{
	AWAIT(open_tracepoint("net/netif_receive_skb"), send_some, OPENING, IN_RECEIVE, IN_SEND,
	      IN_USER);
}

static void hardirq_over_user(void)
{
	AWAIT(open_tracepoint("timer/hrtimer_expire_entry"), spin, OPENING, IN_TIMER, IN_USER);
}

/* A timer's interrupt may leave it to the way out to program the next one. */
static void deferred_rearm_is_hardirq(void)
{
	struct sampler timer = open_clock();

	if (!has_kernel_function(DEFERRED_REARM))
		skip("the kernel does not defer it");
	sampler__enable(&timer, true);
	AWAIT(open_tracepoint("timer/hrtimer_rearm"), spin, OPENING,
	      SEGMENT(HARDIRQ, DEFERRED_REARM), SEGMENT(KERNEL, "irqentry_exit"), IN_USER);
}

static void hardirq_over_softirq_over_syscall(void)
{
	struct sampler timer = open_clock();

	sampler__enable(&timer, true);
	AWAIT(open_tracepoint("timer/hrtimer_expire_entry"), send_some, OPENING, IN_TIMER,
	      IN_RECEIVE, IN_SEND, IN_USER);
}

static void own_interrupt_is_left_out(void)
{
	AWAIT(open_clock(), send_some, OPENING, IN_RECEIVE, IN_SEND, IN_USER);
}

/* Sockets are freed by RCU, in more batches than the end of an interrupt takes on. */
static void flood_rcu(void)
{
	for (int i = 0; i < 300; i++)
		close(must(socket(AF_UNIX, SOCK_DGRAM, 0)));
}

/* Binds the caller to one CPU, and gives another that it could use, or -1. */
static int bind_to_cpu(void)
{
	int own = must(sched_getcpu()), other = -1;
	cpu_set_t cpus;

	must(sched_getaffinity(0, sizeof(cpus), &cpus));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (cpu != own && CPU_ISSET(cpu, &cpus))
			other = cpu;
	}
	CPU_ZERO(&cpus);
	CPU_SET(own, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	return other;
}

static void ksoftirqd(void)
{
	bind_to_cpu();
	AWAIT(sampler__open(tracepoint_attr("irq/softirq_entry"), -1, sched_getcpu()), flood_rcu,
	      OPENING, SEGMENT(SOFTIRQ, "handle_softirqs"), IN_KSOFTIRQD);
}

static void send_nmis(void)
{
	write_file("/proc/sysrq-trigger", "l");
}

static void nmi_over_hardirq(void)
{
	/* An emulator delivers the NMI while the next timer is being programmed. */
	const char *programmer =
		has_kernel_function(DEFERRED_REARM) ? DEFERRED_REARM : "hrtimer_interrupt";
	int other = bind_to_cpu();
	struct sampler timer;

	/* A fast clock keeps the other CPU in its timer interrupt for much of the time. */
	timer = sampler__open(software_attr(PERF_COUNT_SW_CPU_CLOCK, MILLISECOND / 50), -1,
			      other < 0 ? 0 : other);
	if (!NMI_TRACEPOINT)
		skip("sysrq-l sends no NMIs on this architecture");
	if (other < 0)
		skip("needs two CPUs");
	sampler__enable(&timer, true);
	AWAIT(sampler__open(tracepoint_attr(NMI_TRACEPOINT), -1, other), send_nmis, OPENING, IN_NMI,
	      SEGMENT(HARDIRQ, programmer), IN_IDLE);
}

static bool is_frame(uint64_t word)
{
	return !is_marker(word);
}

/* The first sample in which a packet is received. */
static struct chain receive(struct sampler sampler)
{
	struct chain chain;

	sampler__enable(&sampler, true);
	send_some();
	sampler__enable(&sampler, false);
	check(sampler__next(&sampler, &chain));
	return chain;
}

static void max_stack_counts_frames_only(void)
{
	struct perf_event_attr attr = tracepoint_attr("net/netif_receive_skb");
	struct chain chain = receive(sampler__open(attr, 0, -1));
	size_t softirq_frames = 0;

	while (is_frame(chain.word[2 + softirq_frames]))
		softirq_frames++;

	/* The next context gets its marker only if there is room for a frame. */
	attr.exclude_callchain_user = 1;
	for (int extra = 0; extra < 2; extra++) {
		attr.sample_max_stack = softirq_frames + extra;
		chain = receive(sampler__open(attr, 0, -1));
		check_eq(chain__count(&chain, is_frame), attr.sample_max_stack);
		check_eq(chain__count(&chain, is_marker), 2 + extra);
	}
}

/* Two events see the same packets, and only one of them asks for markers. */
static void unchanged_without_the_flag(void)
{
	struct perf_event_attr attr = tracepoint_attr("net/netif_receive_skb");
	struct sampler marking = sampler__open(attr, 0, -1);
	struct chain marked, plain;
	size_t length = 0;

	ask_for_markers(&attr, false);
	sampler__enable(&marking, true);
	plain = receive(sampler__open(attr, 0, -1));
	check(sampler__next(&marking, &marked));
	check_eq(marked.word[1], PERF_CONTEXT_SOFTIRQ);

	for (size_t i = 0; i < marked.length; i++) {
		if (!i || is_frame(marked.word[i]) || marked.word[i] == PERF_CONTEXT_USER)
			check_eq(plain.word[length++], marked.word[i]);
	}
	check_eq(plain.length, length);
}

static long bpf(int command, union bpf_attr attr)
{
	return syscall(SYS_bpf, command, &attr, sizeof(attr));
}

#define INSN(...) ((struct bpf_insn){ __VA_ARGS__ })
#define LOAD(to, value) INSN(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value)

/* A program that keeps the kernel stack of the latest sample in @map's only value. */
static int load_stack_program(int map, int size)
{
	static const char license[] = "GPL";
	const struct bpf_insn code[] = {
		INSN(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, 0, map),
		INSN(0),
		LOAD(BPF_REG_3, size),
		LOAD(BPF_REG_4, 0),
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_stack),
		LOAD(BPF_REG_0, 1),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};

	return must(bpf(BPF_PROG_LOAD, (union bpf_attr){ .prog_type = BPF_PROG_TYPE_PERF_EVENT,
							 .insn_cnt = COUNT_OF(code),
							 .insns = (uintptr_t)code,
							 .license = (uintptr_t)license }));
}

static void bpf_sees_no_new_marker(void)
{
	struct sampler clock = open_clock();
	uint64_t seen[MAX_FRAMES + 2] = {};
	struct chain last = {};
	size_t length = 0;
	uint32_t key = 0;
	int map = must(bpf(BPF_MAP_CREATE, (union bpf_attr){ .map_type = BPF_MAP_TYPE_ARRAY,
							     .key_size = sizeof(key),
							     .value_size = sizeof(seen),
							     .max_entries = 1 }));

	must(ioctl(clock.fd, PERF_EVENT_IOC_SET_BPF, load_stack_program(map, sizeof(seen))));
	while (!chain__count(&last, is_new_marker)) {
		check(is_patient());
		sampler__enable(&clock, true);
		send_some();
		sampler__enable(&clock, false);
		for (struct chain chain; sampler__next(&clock, &chain);)
			last = chain;
	}

	must(bpf(BPF_MAP_LOOKUP_ELEM, (union bpf_attr){ .map_fd = map,
							.key = (uintptr_t)&key,
							.value = (uintptr_t)seen }));
	for (size_t i = 0; i < last.length && last.word[i] != PERF_CONTEXT_USER; i++) {
		if (!i || is_frame(last.word[i]))
			check_eq(seen[length++], last.word[i]);
	}
	check_eq(seen[length], 0);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(user),
		TEST(syscall_over_user),
		TEST(softirq_over_syscall),
		TEST(hardirq_over_user),
		TEST(deferred_rearm_is_hardirq),
		TEST(hardirq_over_softirq_over_syscall),
		TEST(nmi_over_hardirq),
		TEST(ksoftirqd),
		TEST(own_interrupt_is_left_out),
		TEST(max_stack_counts_frames_only),
		TEST(unchanged_without_the_flag),
		TEST(bpf_sees_no_new_marker),
	};

	load_kernel_symbols();
	return run_tests(tests, COUNT_OF(tests));
}
