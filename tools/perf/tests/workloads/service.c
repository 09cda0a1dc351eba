// SPDX-License-Identifier: GPL-2.0-only
/*
 * A service that takes orders on its input, one letter each, and answers each with a line:
 * s is one fault that waits 200 ms for a userfaultfd, and t is 1,000 quick first touches.
 */
#include <err.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096L
#define PAGES 1000
#define DISTINCT __attribute__((noinline, used))

static int handler_fd;

static char *map(void)
{
	char *memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED || madvise(memory, PAGES * PAGE, MADV_NOHUGEPAGE))
		err(1, "mmap");
	return memory;
}

static void *serve_pages(void *unused)
{
	struct uffd_msg message;

	while (read(handler_fd, &message, sizeof(message)) > 0) {
		struct uffdio_zeropage zeroes = { .range = { message.arg.pagefault.address & -PAGE,
							     PAGE } };

		usleep(200000);
		ioctl(handler_fd, UFFDIO_ZEROPAGE, &zeroes);
	}
	return unused;
}

static DISTINCT void await_page(const volatile char *page)
{
	(void)*page;
}

static DISTINCT void touch_pages(volatile char *memory)
{
	for (long page = 0; page < PAGES; page++)
		memory[page * PAGE] = 1;
}

static DISTINCT void *take_orders(void *served)
{
	char *slow = served, *quick = map(), order;

	prctl(PR_SET_NAME, "order taker");
	printf("ready=1\n");
	while (!fflush(stdout) && read(0, &order, 1) == 1) {
		if (order == 's') {
			await_page(slow);
			slow += PAGE;
		} else {
			touch_pages(quick);
			madvise(quick, PAGES * PAGE, MADV_DONTNEED);
		}
		printf("done=1\n");
	}
	return NULL;
}

int main(void)
{
	char *slow = map();
	struct uffdio_register range = { .range = { (size_t)slow, PAGES * PAGE },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t server, taker;

	handler_fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	if (ioctl(handler_fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) ||
	    ioctl(handler_fd, UFFDIO_REGISTER, &range))
		err(1, "userfaultfd");
	pthread_create(&server, NULL, serve_pages, NULL);
	pthread_create(&taker, NULL, take_orders, slow);
	return pthread_join(taker, NULL);
}
