// SPDX-License-Identifier: GPL-2.0-only
/* Makes known system calls. With an argument, it first waits for a byte of input. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ZERO_FD 77
#define PAGES 5

static void ignore(int number)
{
	(void)number;
}

static __attribute__((noinline)) void ask_parent(void)
{
	for (int i = 0; i < 7; i++)
		syscall(SYS_getppid);
}

static int read_into_new_pages(void)
{
	size_t size = (size_t)PAGES * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	printf("memory=%p\n", memory);
	dup2(open("/dev/zero", O_RDONLY), ZERO_FD);
	return read(ZERO_FD, memory, size) != (ssize_t)size;
}

int main(int argc, char **argv)
{
	char byte;

	(void)argv;
	if (argc > 1 && (printf("ready=1\n") < 0 || fflush(stdout) || read(0, &byte, 1) != 1))
		return 1;
	ask_parent();
	for (int i = 0; i < 3; i++)
		open("/missing/file", O_WRONLY | O_CREAT, 0640);
	nanosleep(&(struct timespec){ .tv_nsec = 200000000 }, NULL);
	signal(SIGUSR1, ignore);
	kill(getpid(), SIGUSR1);
	return read_into_new_pages();
}
