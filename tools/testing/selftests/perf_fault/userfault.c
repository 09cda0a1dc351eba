// SPDX-License-Identifier: GPL-2.0-only
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "userfault.h"

static void resolve(const struct userfault *server, uint64_t address)
{
	struct uffdio_range page = { .start = address, .len = page_size() };
	struct uffdio_writeprotect unprotect = { .range = page };
	struct uffdio_zeropage zero = { .range = page };

	if (server->write_protect)
		must(ioctl(server->fd, UFFDIO_WRITEPROTECT, &unprotect));
	else
		must(ioctl(server->fd, UFFDIO_ZEROPAGE, &zero));
}

static void *serve(void *data)
{
	const struct userfault *server = data;
	struct uffd_msg message;

	while (must(read(server->fd, &message, sizeof(message)))) {
		must(usleep(server->delay_ms * 1000));
		if (!server->meanwhile || server->meanwhile(message.arg.pagefault.feat.ptid))
			resolve(server, message.arg.pagefault.address);
	}
	return NULL;
}

void userfault__start(struct userfault *server, const struct arena *arena)
{
	struct uffdio_range range = { .start = (uintptr_t)arena->base, .len = arena__size(arena) };
	struct uffdio_writeprotect protect = { .range = range,
					       .mode = UFFDIO_WRITEPROTECT_MODE_WP };
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_THREAD_ID };
	struct uffdio_register watch = { .range = range, .mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t thread;

	server->fd = syscall(SYS_userfaultfd, server->kernel_mode ? 0 : UFFD_USER_MODE_ONLY);
	if (server->fd < 0)
		skip("needs CONFIG_USERFAULTFD, and the right to use it");
	must(ioctl(server->fd, UFFDIO_API, &api));

	if (server->write_protect) {
		watch.mode = UFFDIO_REGISTER_MODE_WP;
		if (ioctl(server->fd, UFFDIO_REGISTER, &watch))
			skip("needs userfaultfd's write-protect mode");
		must(ioctl(server->fd, UFFDIO_WRITEPROTECT, &protect));
	} else {
		must(ioctl(server->fd, UFFDIO_REGISTER, &watch));
	}
	check_eq(pthread_create(&thread, NULL, serve, server), 0);
}
