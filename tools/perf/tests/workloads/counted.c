// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes events in known numbers: counted MODE N. Every fault that counts is in touch().
 * The modes that are attached to print "ready", and then wait for a byte on standard input.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MOST_THREADS 4096
#define CHAINS 8

/* At a fixed place, for a breakpoint: its writes are counted without any noise. */
#define WATCHED ((volatile int *)0x10000000)

static long count;
static pthread_attr_t small_stack;
static pthread_barrier_t barrier;
static atomic_int going, chains_left = CHAINS;

static void *map(void *at, size_t size, int flags)
{
	void *memory =
		mmap(at, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_PRIVATE | flags, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static __attribute__((noinline)) void touch(volatile char *memory, long pages, long page)
{
	while (pages--)
		memory[pages * page] = 1;
}

static __attribute__((noinline)) void make_events(long events)
{
	char *memory = map(NULL, (events + 1) * getpagesize(), 0);

	touch(memory, events, getpagesize());
	for (long i = 0; i < events; i++)
		*WATCHED = 1;
}

static void await_go(void)
{
	char byte;

	if (write(STDOUT_FILENO, "ready\n", 6) != 6 || read(STDIN_FILENO, &byte, 1) != 1)
		exit(1);
}

static pthread_t spawn(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, &small_stack, function, NULL))
		abort();
	return thread;
}

static void *one_event(void *unused)
{
	pthread_barrier_wait(&barrier);
	make_events(1);
	return unused;
}

static void run_threads(void)
{
	static pthread_t threads[MOST_THREADS];

	pthread_barrier_init(&barrier, NULL, count + 1);
	for (long i = 0; i < count; i++)
		threads[i] = spawn(one_event);
	await_go();
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* Each thread starts its successor and ends, so a chain that is once missed stays missed. */
static void *link_of_chain(void *unused)
{
	pthread_detach(pthread_self());
	usleep(2000);
	if (going) {
		make_events(count);
		chains_left--;
	} else {
		spawn(link_of_chain);
	}
	return unused;
}

static void run_chains(void)
{
	for (int i = 0; i < CHAINS; i++)
		spawn(link_of_chain);
	await_go();
	going = 1;
	while (chains_left)
		usleep(1000);
}

static void *outlive_main(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	await_go();
	make_events(count);
	exit(0);
}

static void run_forks(void)
{
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			make_events(1);
			_exit(0);
		}
		wait(NULL);
	}
}

static __attribute__((noinline)) void spin(void)
{
	while (clock() < count * (CLOCKS_PER_SEC / 1000)) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

static void read_into_fresh_pages(void)
{
	char *memory = map(NULL, count * getpagesize(), 0);
	int fd = open("/proc/self/exe", O_RDONLY);

	for (long i = 0; i < count; i++) {
		if (pread(fd, memory + i * getpagesize(), 1, 0) != 1)
			abort();
	}
}

/* As a container does. */
static void exec_without_perf_events(char **command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]), filter };

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		execv(command[0], command);
	abort();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	pthread_t thread;

	count = argc > 2 ? atol(argv[2]) : 0;
	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 1 << 17);
	map((void *)WATCHED, getpagesize(), MAP_FIXED | MAP_POPULATE);
	make_events(0);

	if (!strcmp(mode, "now")) {
		make_events(count);
	} else if (!strcmp(mode, "later")) {
		await_go();
		make_events(count);
	} else if (!strcmp(mode, "threads")) {
		run_threads();
	} else if (!strcmp(mode, "chains")) {
		run_chains();
	} else if (!strcmp(mode, "orphan")) {
		pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
		pthread_exit(NULL);
	} else if (!strcmp(mode, "forks")) {
		run_forks();
	} else if (!strcmp(mode, "later-forks")) {
		await_go();
		run_forks();
	} else if (!strcmp(mode, "spin")) {
		spin();
	} else if (!strcmp(mode, "read")) {
		read_into_fresh_pages();
	} else if (!strcmp(mode, "confine")) {
		exec_without_perf_events(argv + 2);
	} else {
		return 2;
	}
	return 0;
}
