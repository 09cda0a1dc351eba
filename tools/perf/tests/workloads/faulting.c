// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes known page faults, each kind in a function of its own: faulting SCENARIO [N].
 * It prints what it did as NAME=VALUE lines.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define HUGE_PAGE (2L << 20)
#define DISTINCT __attribute__((noinline, used))

/* A leaf has no frame of its own unless it needs one, which would hide its caller. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)))

#define WRITER(name)                                                 \
	static DISTINCT void name(volatile char *memory, long pages) \
	{                                                            \
		KEEP_FRAME();                                        \
		for (long i = 0; i < pages; i++)                     \
			memory[i * PAGE] = 1;                        \
	}

#define READER(name)                                                                  \
	static DISTINCT void name(const volatile char *memory, long count, long step) \
	{                                                                             \
		KEEP_FRAME();                                                         \
		for (long i = 0; i < count; i++)                                      \
			(void)memory[i * step];                                       \
	}

/* clang-format off */
WRITER(first_touch)
WRITER(copy_on_write)
WRITER(touch_huge)
WRITER(touch_region)
WRITER(refused)
READER(wait_for_page)
READER(read_cached)
READER(read_from_disk)
/* clang-format on */

static char bss[400 * PAGE];
static sigjmp_buf recovery;
static _Atomic long sleeps_before_fault;

static void check(int good, const char *what)
{
	if (!good)
		err(1, "%s", what);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Maps the code and the next of the stack, so that no function has a fault but those it means. */
static DISTINCT void warm_up(void)
{
	extern const char __executable_start[], etext[];
	volatile char room[2 * PAGE];

	for (const volatile char *code = __executable_start; code < etext; code += PAGE)
		room[0] = *code;
	room[PAGE] = 0;
	room[2 * PAGE - 1] = 0;
}

static pid_t fork_warm(void)
{
	pid_t child = fork();

	warm_up();
	return child;
}

static char *map(long pages, int flags, int fd, long offset)
{
	char *memory = mmap(NULL, pages * PAGE, fd < 0 ? PROT_READ | PROT_WRITE : PROT_READ, flags,
			    fd, offset);

	check(memory != MAP_FAILED, "mmap");
	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

static char *anonymous(long pages)
{
	return map(pages, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void wait_for_child(pid_t child)
{
	int status;

	check(waitpid(child, &status, 0) == child && !status, "child");
}

struct handler {
	int fd;
	long pages;
	bool await_sleep; /* whether the delay starts only once the main thread is asleep */
};

/* Returns how often the main thread has gone to sleep. */
static long count_sleeps(void)
{
	static const char key[] = "\nvoluntary_ctxt_switches:";
	char text[2 * PAGE] = {};
	int fd = open("/proc/self/status", O_RDONLY);

	check(read(fd, text, sizeof(text) - 1) > 0 && strstr(text, key), "/proc/self/status");
	close(fd);
	return strtol(strstr(text, key) + strlen(key), NULL, 10);
}

static void *answer_slowly(void *argument)
{
	static const char zeroes[PAGE] __attribute__((aligned(PAGE)));
	const struct handler *handler = argument;

	for (long i = 0; i < handler->pages; i++) {
		struct uffdio_copy copy = { .src = (size_t)zeroes, .len = PAGE };
		struct uffd_msg message;

		check(read(handler->fd, &message, sizeof(message)) == sizeof(message), "read");
		while (handler->await_sleep && count_sleeps() == sleeps_before_fault)
			usleep(100);
		usleep(5000);
		copy.dst = message.arg.pagefault.address & ~(PAGE - 1);
		check(!ioctl(handler->fd, UFFDIO_COPY, &copy), "UFFDIO_COPY");
	}
	return NULL;
}

static void wait_for_pages(long pages, bool await_sleep)
{
	struct handler handler = { syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY), pages,
				   await_sleep };
	char *memory = anonymous(pages);
	struct uffdio_register range = { { (size_t)memory, pages * PAGE },
					 UFFDIO_REGISTER_MODE_MISSING,
					 0 };
	pthread_t thread;

	check(!ioctl(handler.fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }),
	      "userfaultfd");
	check(!ioctl(handler.fd, UFFDIO_REGISTER, &range), "UFFDIO_REGISTER");
	check(!pthread_create(&thread, NULL, answer_slowly, &handler), "pthread_create");
	for (long i = 0; i < pages; i++) {
		struct rusage before, after;
		long start, end;

		/* The first call maps the clock's page, which could sleep. */
		now();
		getrusage(RUSAGE_THREAD, &before);
		sleeps_before_fault = before.ru_nvcsw;
		start = now();
		wait_for_page(memory + i * PAGE, 1, PAGE);
		end = now();
		getrusage(RUSAGE_THREAD, &after);
		printf("wait%ld=%ld\n", i, end - start);
		if (await_sleep)
			printf("preemptions%ld=%ld\n", i, after.ru_nivcsw - before.ru_nivcsw);
	}
	pthread_join(thread, NULL);
}

static void waits(long pages)
{
	wait_for_pages(pages, false);
}

/* On a busy machine a wait may be spent preempted. Each of these is spent asleep for 5 ms or more. */
static void sleeps(long pages)
{
	wait_for_pages(pages, true);
}

static void three_kinds(long unused)
{
	char *memory = anonymous(3000);
	pid_t child;

	(void)unused;
	first_touch(memory, 3000);
	child = fork_warm();
	if (!child) {
		copy_on_write(memory, 500);
		_exit(0);
	}
	wait_for_child(child);
	waits(20);
}

static void touches(long pages)
{
	first_touch(anonymous(pages), pages);
}

static void storm(long pages)
{
	char *memory = anonymous(1000);

	for (long done = 0; done < pages; done += 1000) {
		first_touch(memory, 1000);
		madvise(memory, 1000 * PAGE, MADV_DONTNEED);
	}
}

/* Each step waits for a byte, and answers with a line, so that a test can act in between. */
static void step(const char *name)
{
	char byte;

	printf("%s=%d\n", name, getpid());
	fflush(stdout);
	check(read(STDIN_FILENO, &byte, 1) >= 0, "read");
}

static void on_request(long pages)
{
	char *memory = anonymous(pages);

	step("ready");
	first_touch(memory, pages);
	step("touched");
}

static void storm_on_request(long pages)
{
	step("ready");
	storm(pages);
	step("stormed");
	storm(1000);
}

static void *touch_ten(void *unused)
{
	touches(10);
	return unused;
}

static void crowd(long count)
{
	for (long i = 0; i < count; i++) {
		pid_t child = fork_warm();
		pthread_t thread;

		if (!child) {
			touches(10);
			_exit(0);
		}
		wait_for_child(child);
		check(!pthread_create(&thread, NULL, touch_ten, NULL), "pthread_create");
		pthread_join(thread, NULL);
	}
}

static DISTINCT void *use_stack(void *pages)
{
	char room[300 * PAGE];

	touch_region(room, (long)pages);
	printf("stack%ld=%d\n", (long)pages, gettid());
	return NULL;
}

static void touch_and_tell(const char *name, char *memory, long pages)
{
	printf("%s=%p\n", name, (void *)memory);
	touch_region(memory, pages);
}

static void regions(long unused)
{
	char *heap = sbrk(0) + 2 * PAGE;
	char *whole, *upper, *lower;
	pthread_t threads[2];

	(void)unused;
	check(!brk(heap + 110 * PAGE), "brk");
	madvise(heap - (size_t)heap % PAGE, 110 * PAGE, MADV_NOHUGEPAGE);
	touch_region(heap, 110);
	touch_region(bss + PAGE, 120);
	use_stack((void *)130);
	for (long i = 0; i < 2; i++)
		check(!pthread_create(&threads[i], NULL, use_stack, i ? (void *)250 : (void *)200),
		      "pthread_create");
	for (long i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);

	/* Side by side, so that the kernel merges them. */
	whole = mmap(NULL, 312 * PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	upper = mmap(whole + 161 * PAGE, 150 * PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	lower = mmap(whole + PAGE, 160 * PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	touch_and_tell("upper", upper, 150);
	touch_and_tell("lower", lower, 160);
	touch_and_tell("shared", map(170, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 170);
}

/* Slowly, so that the process is there to be looked at. */
static void touch_slowly(const char *name, char *memory, long pages)
{
	printf("%s=%p\n", name, (void *)memory);
	for (long i = 0; i < pages; i++) {
		touch_region(memory + i * PAGE, 1);
		usleep(1000);
	}
	step("touched");
}

static void named(long pages)
{
	char *memory = anonymous(pages);

	check(!prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, memory, pages * PAGE, "my cache"), "prctl");
	touch_slowly("named", memory, pages);
}

static void moved(long pages)
{
	char *memory = mremap(anonymous(1), PAGE, pages * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			      (void *)0x500000000000);

	check(memory != MAP_FAILED, "mremap");
	touch_slowly("moved", memory, pages);
}

/* One fault maps its cached neighbours too, so only every 512th page is read. */
static void files(long count)
{
	static const char block[PAGE] = { 1 };
	int fd = open("data.bin", O_RDWR | O_CREAT, 0600);
	char *memory;

	check(fd >= 0, "data.bin");
	for (long i = 1; i <= 2 * count; i++)
		check(pwrite(fd, block, PAGE, i * HUGE_PAGE) == PAGE, "write");
	read_cached(map(count * HUGE_PAGE / PAGE, MAP_SHARED, fd, HUGE_PAGE), count, HUGE_PAGE);

	check(!fsync(fd), "fsync");
	posix_fadvise(fd, (count + 1) * HUGE_PAGE, 0, POSIX_FADV_DONTNEED);
	memory = map(count * HUGE_PAGE / PAGE, MAP_SHARED, fd, (count + 1) * HUGE_PAGE);
	madvise(memory, count * HUGE_PAGE, MADV_RANDOM);
	read_from_disk(memory, count, HUGE_PAGE);
}

static void huge(long count)
{
	char *memory = anonymous((count + 1) * HUGE_PAGE / PAGE);
	unsigned char present;
	long got = 0;

	memory += HUGE_PAGE - (size_t)memory % HUGE_PAGE;
	madvise(memory, count * HUGE_PAGE, MADV_HUGEPAGE);
	for (long i = 0; i < count; i++) {
		touch_huge(memory + i * HUGE_PAGE, 1);
		check(!mincore(memory + (i + 1) * HUGE_PAGE - PAGE, PAGE, &present), "mincore");
		got += present & 1;
	}
	printf("huge=%ld\n", got);
}

static void recover(int signal)
{
	siglongjmp(recovery, signal);
}

static void segfaults(long count)
{
	char *memory = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGSEGV, recover);
	for (volatile long i = 0; i < count; i++) {
		if (!sigsetjmp(recovery, 1))
			refused(memory, 1);
	}
}

static void populate(long pages)
{
	check(!madvise(anonymous(pages), pages * PAGE, MADV_POPULATE_WRITE), "madvise");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} scenarios[] = {
		{ "three-kinds", three_kinds },
		{ "touches", touches },
		{ "waits", waits },
		{ "sleeps", sleeps },
		{ "storm", storm },
		{ "on-request", on_request },
		{ "storm-on-request", storm_on_request },
		{ "crowd", crowd },
		{ "regions", regions },
		{ "named", named },
		{ "moved", moved },
		{ "files", files },
		{ "huge", huge },
		{ "segfaults", segfaults },
		{ "populate", populate },
	};
	static char buffer[PAGE];

	warm_up();
	/* So that stdio leaves the heap alone. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	errx(2, "no such scenario");
}
