// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loses its time to faults in one known way: stalling SCENARIO [cured]. With "cured", it does the
 * same work as the report advises. SCALE in the environment divides its sizes, for a slow guest.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define MIB (1L << 20)
#define HUGE_PAGE (2 * MIB)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define DISTINCT __attribute__((noinline, used))

static bool cured;
static long size = 32 * MIB;

static void check(bool good, const char *what)
{
	if (!good)
		err(1, "%s", what);
}

static DISTINCT void write_pages(volatile char *memory, long bytes)
{
	for (long at = 0; at < bytes; at += PAGE)
		memory[at] = 1;
}

static DISTINCT void read_pages(const volatile char *memory, long bytes)
{
	for (long at = 0; at < bytes; at += PAGE)
		(void)memory[at];
}

static char *map(long bytes, int prot, int flags, int fd)
{
	char *memory = mmap(NULL, bytes, prot, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	check(memory != MAP_FAILED, "mmap");
	return memory;
}

static char *advised(long bytes, int advice)
{
	char *memory = map(bytes + HUGE_PAGE, WRITABLE, MAP_PRIVATE, -1);

	memory += -(size_t)memory % HUGE_PAGE;
	check(!madvise(memory, bytes, advice), "madvise");
	return memory;
}

static char *small_pages(long bytes)
{
	return advised(bytes, MADV_NOHUGEPAGE);
}

/* The test makes this file. */
static char *map_data(int prot, int flags)
{
	const char *path = getenv("DATA") ?: "it's data";

	return map(size, prot, flags, open(path, O_RDWR));
}

static void in_child(void (*work)(volatile char *, long), char *memory, long bytes)
{
	pid_t child = fork();

	if (!child) {
		work(memory, bytes);
		_exit(0);
	}
	check(waitpid(child, NULL, 0) == child, "waitpid");
}

static void grow(void)
{
	write_pages(advised(size, cured ? MADV_HUGEPAGE : MADV_NOHUGEPAGE), size);
}

static void grow_by_malloc(void)
{
	char *buffer = malloc(size);

	write_pages(buffer, size);
	free(buffer);
}

/* Each step may move the buffer, often to addresses that it has had before. */
static void grow_by_realloc(void)
{
	char *buffer = NULL;

	for (long had = 0, has = MIB; has < 4 * size; had = has, has += has / 8 & -PAGE) {
		buffer = realloc(buffer, has);
		write_pages(buffer + had, has - had);
		/* This takes the room that the buffer could have grown into. */
		map(PAGE, PROT_NONE, MAP_PRIVATE, -1);
	}
	free(buffer);
}

static void move_over_file(void)
{
	char *file = map_data(PROT_READ, MAP_SHARED), *buffer = small_pages(PAGE);

	check(!munmap(file, size), "munmap");
	check(mremap(buffer, PAGE, size, MREMAP_MAYMOVE | MREMAP_FIXED, file) == file, "mremap");
	write_pages(file, size);
}

static void give_back(void)
{
	char *memory = small_pages(size / 16);

	for (int round = 0; round < 16; round++) {
		write_pages(memory, size / 16);
		check(!madvise(memory, size / 16, cured ? MADV_FREE : MADV_DONTNEED), "madvise");
	}
}

static void give_back_and_move_on(void)
{
	char *memory = small_pages(4 * size);

	for (long at = 0; at < 4 * size; at += MIB) {
		write_pages(memory + at, MIB);
		check(!munmap(memory + at, MIB), "munmap");
	}
}

/* The populated memory makes the program hold more than it touches. */
static void give_back_beside_populated(void)
{
	map(2 * size, WRITABLE, MAP_PRIVATE | MAP_POPULATE, -1);
	give_back();
}

static void give_back_once_beside_populated(void)
{
	char *memory = small_pages(size);

	map(4 * size, WRITABLE, MAP_PRIVATE | MAP_POPULATE, -1);
	write_pages(memory, size);
	check(!madvise(memory, size, MADV_DONTNEED), "madvise");
	write_pages(memory, size);
}

static void give_back_beside_growth(void)
{
	write_pages(small_pages(12 * size), 12 * size);
	give_back();
}

static void trim_heap(void)
{
	for (int round = 0; round < 100; round++) {
		char *blocks[8];

		for (int i = 0; i < 8; i++)
			write_pages(blocks[i] = malloc(16 * PAGE), 16 * PAGE);
		for (int i = 0; i < 8; i++)
			free(blocks[i]);
	}
}

static void free_large_blocks(void)
{
	for (int round = 0; round < 8; round++) {
		char *block = malloc(size + MIB);

		write_pages(block, size + MIB);
		free(block);
	}
}

static void read_first(void)
{
	char *memory = small_pages(size);

	if (cured)
		check(!madvise(memory, size, MADV_POPULATE_WRITE), "madvise");
	read_pages(memory, size);
	write_pages(memory, size);
}

static void only_read(void)
{
	read_pages(advised(4 * size, cured ? MADV_HUGEPAGE : MADV_NOHUGEPAGE), 4 * size);
}

static void write_in_children(void)
{
	char *memory = small_pages(size / 8);

	write_pages(memory, size / 8);
	for (int round = 0; round < (cured ? 1 : 16); round++)
		in_child(write_pages, memory, size / 8);
}

static void take_snapshots(void)
{
	char *memory = small_pages(size / 8);

	if (cured)
		check(!madvise(memory, size / 8, MADV_DONTFORK), "madvise");
	for (int round = 0; round < 16; round++) {
		write_pages(memory, size / 8);
		in_child(write_pages, memory, 0);
	}
}

static void run_commands(void)
{
	char *const words[] = { "/bin/true", NULL };
	char *memory = small_pages(size / 4);

	for (int round = 0; round < 16; round++) {
		pid_t child = 0;

		write_pages(memory, size / 4);
		if (cured)
			check(!posix_spawn(&child, words[0], NULL, NULL, words, environ), "spawn");
		else if (!(child = fork()))
			_exit(execv(words[0], words));
		check(waitpid(child, NULL, 0) == child, "waitpid");
	}
}

static void write_often(volatile char *memory, long bytes)
{
	for (int round = 0; round < 16; round++)
		write_pages(memory, bytes);
}

static void share_with_workers(void)
{
	char *memory = map(size / 8, WRITABLE, MAP_SHARED, -1);

	for (int round = 0; round < (cured ? 1 : 16); round++)
		in_child(cured ? write_often : write_pages, memory, size / 8);
}

static void fill_memfd(void)
{
	int fd = memfd_create("pool", cured ? MFD_HUGETLB : 0);

	check(!ftruncate(fd, size), "ftruncate");
	write_pages(map(size, WRITABLE, MAP_SHARED, fd), size);
}

static void map_again(void)
{
	char *memory = NULL;

	for (int round = 0; round < 40; round++) {
		memory = cured && memory ? memory : map_data(PROT_READ, MAP_SHARED);
		read_pages(memory, size);
	}
}

static void read_file(void)
{
	read_pages(map_data(PROT_READ, MAP_SHARED | (cured ? MAP_POPULATE : 0)), size);
}

static void read_file_often(void)
{
	char *memory = map_data(PROT_READ, MAP_SHARED);

	for (int round = 0; round < 4; round++)
		read_pages(memory, size);
}

/* The second pass reads from the disk again, but not for want of memory. */
static void read_file_and_drop_it(void)
{
	int fd = open(getenv("DATA") ?: "it's data", O_RDONLY);
	char *memory = map(size, PROT_READ, MAP_SHARED, fd);

	read_pages(memory, size);
	check(!madvise(memory, size, MADV_DONTNEED), "madvise");
	check(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), "posix_fadvise");
	read_pages(memory, size);
}

static void read_file_at_random(void)
{
	char *memory = map_data(PROT_READ, MAP_SHARED);

	check(!madvise(memory, size, MADV_RANDOM), "madvise");
	if (cured)
		check(!madvise(memory, size, MADV_POPULATE_READ), "madvise");
	for (long i = 0; i < 500; i++)
		read_pages(memory + i * 1237 * PAGE % size, 1);
}

static void copy_file(void)
{
	write_pages(map_data(WRITABLE, MAP_PRIVATE), size);
}

static void flush_often(void)
{
	char *memory = map_data(WRITABLE, MAP_SHARED);

	for (int round = 1; round <= 16; round++) {
		write_pages(memory, size / 16);
		if (!cured || round == 16)
			check(!msync(memory, size / 16, MS_SYNC), "msync");
	}
}

static void *change_protection(void *memory)
{
	for (int extra = 0;; extra ^= PROT_EXEC)
		mprotect(memory, 16 * size, WRITABLE | extra);
	return NULL;
}

static void contend(void)
{
	char *memory = small_pages(16 * size), *wanted = memory + 15 * size;
	pthread_t thread;

	for (long at = 0; at < 15 * size; at += HUGE_PAGE)
		write_pages(memory + at, 1);
	if (cured)
		write_pages(wanted, 200 * PAGE);
	pthread_create(&thread, NULL, change_protection, memory);
	for (long i = 0; i < 200; i++) {
		usleep(1000);
		write_pages(wanted + i * PAGE, 1);
	}
}

static void *serve_pages(void *fd)
{
	struct uffd_msg message;

	while (read((int)(long)fd, &message, sizeof(message)) > 0) {
		struct uffdio_zeropage zeroes = { .range = { message.arg.pagefault.address & -PAGE,
							     (cured ? 20 : 1) * PAGE } };

		usleep(5000);
		ioctl((int)(long)fd, UFFDIO_ZEROPAGE, &zeroes);
	}
	return NULL;
}

static void await_handler(void)
{
	char *memory = small_pages(100 * PAGE);
	struct uffdio_register range = { .range = { (size_t)memory, 100 * PAGE },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	long fd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	pthread_t thread;

	check(!ioctl((int)fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }), "UFFDIO_API");
	check(!ioctl((int)fd, UFFDIO_REGISTER, &range), "UFFDIO_REGISTER");
	pthread_create(&thread, NULL, serve_pages, (void *)fd);
	read_pages(memory, 100 * PAGE);
}

static void touch_sparsely(void)
{
	char *memory = advised(4 * size, cured ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);

	for (long at = 0; at < 4 * size; at += HUGE_PAGE)
		write_pages(memory + at, 1);
}

static void unprotect(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)context;
	mprotect((void *)((size_t)info->si_addr & -PAGE), (cured ? 32 : 1) * PAGE, WRITABLE);
}

static void trap_writes(void)
{
	const struct sigaction action = { .sa_sigaction = unprotect, .sa_flags = SA_SIGINFO };
	char *memory = small_pages(32 * PAGE);

	sigaction(SIGSEGV, &action, NULL);
	for (int round = 0; round < 50; round++) {
		write_pages(memory, 32 * PAGE);
		mprotect(memory, 32 * PAGE, PROT_READ);
	}
}

/*
 * Since Linux 6.12 a page of zeroes is swapped out without a write. Any other stays in memory until
 * the disk has taken it, so a slow disk can fill a small cgroup and bring on the OOM killer.
 */
static DISTINCT void sweep(void)
{
	volatile char *memory = small_pages(size);

	for (long at = 0; at < 4 * size; at += PAGE)
		memory[at % size] = 0;
}

static void populate(void)
{
	map(size, WRITABLE, MAP_PRIVATE | MAP_POPULATE, -1);
}

static void rest(void)
{
	sleep(2);
}

#define SCENARIO(function)          \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		SCENARIO(grow),
		SCENARIO(grow_by_malloc),
		SCENARIO(grow_by_realloc),
		SCENARIO(move_over_file),
		SCENARIO(give_back),
		SCENARIO(give_back_and_move_on),
		SCENARIO(give_back_beside_populated),
		SCENARIO(give_back_once_beside_populated),
		SCENARIO(give_back_beside_growth),
		SCENARIO(trim_heap),
		SCENARIO(free_large_blocks),
		SCENARIO(read_first),
		SCENARIO(only_read),
		SCENARIO(write_in_children),
		SCENARIO(take_snapshots),
		SCENARIO(run_commands),
		SCENARIO(share_with_workers),
		SCENARIO(fill_memfd),
		SCENARIO(map_again),
		SCENARIO(read_file),
		SCENARIO(read_file_often),
		SCENARIO(read_file_and_drop_it),
		SCENARIO(read_file_at_random),
		SCENARIO(copy_file),
		SCENARIO(flush_often),
		SCENARIO(contend),
		SCENARIO(await_handler),
		SCENARIO(touch_sparsely),
		SCENARIO(trap_writes),
		SCENARIO(sweep),
		SCENARIO(populate),
		SCENARIO(rest),
	};

	cured = argc > 2;
	size = size / strtol(getenv("SCALE") ?: "1", NULL, 10) & -PAGE;
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run();
			return 0;
		}
	}
	errx(2, "usage: stalling SCENARIO [cured]");
}
