// SPDX-License-Identifier: GPL-2.0-only
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include "../perf_common/check.h"
#include "loopback.h"

/* A UDP socket that is connected to itself. */
static int open_loopback(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0));
	struct ifreq device = { .ifr_name = "lo" };
	socklen_t size = sizeof(address);

	must(ioctl(fd, SIOCGIFFLAGS, &device));
	if (!(device.ifr_flags & IFF_UP)) {
		device.ifr_flags |= IFF_UP;
		must(ioctl(fd, SIOCSIFFLAGS, &device));
	}
	must(bind(fd, (struct sockaddr *)&address, size));
	must(getsockname(fd, (struct sockaddr *)&address, &size));
	must(connect(fd, (struct sockaddr *)&address, size));
	return fd;
}

/* The C library may have no frame pointers, which hides its direct caller. */
static __ours void send_one(int fd)
{
	char byte = 0;

	must(send(fd, &byte, 1, 0));
	must(recv(fd, &byte, 1, 0));
}

__ours void send_some(void)
{
	static int fd;

	fd = fd ?: open_loopback();
	for (int i = 0; i < 20; i++)
		send_one(fd);
}
