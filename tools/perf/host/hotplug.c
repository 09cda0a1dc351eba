// SPDX-License-Identifier: GPL-2.0-only
#include "host/hotplug.h"

#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

/* A container may hear nothing from the kernel about devices. */
#define LOOK_INTERVAL (500 * NSEC_PER_MSEC)
#define KERNEL_UEVENTS 1

/* Sysfs makes this folder anew, under a new inode number, each time that a CPU comes online. */
static u64 life_of(const struct hotplug *hotplug, s32 cpu)
{
	char *path __autofree = xasprintf("/sys/devices/system/cpu/cpu%d/topology", cpu);
	struct stat folder;

	if (!hotplug->has_cpu_events)
		return 1;
	return stat(path, &folder) ? 0 : folder.st_ino;
}

static int listen_for_devices(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || !bind(fd, (const struct sockaddr *)&address, sizeof(address)))
		return fd;
	close(fd);
	return -1;
}

void hotplug__init(struct hotplug *hotplug, const struct target *target, bool has_cpu_events)
{
	*hotplug = (struct hotplug){
		.target = target,
		.has_cpu_events = has_cpu_events,
		.fd = has_cpu_events ? listen_for_devices() : -1,
		.due_ns = clock__now(CLOCK_MONOTONIC) + LOOK_INTERVAL,
	};
	table__init(&hotplug->lives, sizeof(u64), sizeof(u64));
	vec__for_each(&target->cpus, cpu)
		*(u64 *)table__get(&hotplug->lives, &(u64){ *cpu }, NULL) = life_of(hotplug, *cpu);
}

void hotplug__exit(struct hotplug *hotplug)
{
	if (hotplug->target)
		file__close(&hotplug->fd);
	table__exit(&hotplug->lives);
	id_list__exit(&hotplug->unwatched);
}

static bool has_news(const struct hotplug *hotplug)
{
	bool any = false;
	char message[256];
	ssize_t size;

	while (hotplug->fd >= 0 && (size = recv(hotplug->fd, message, sizeof(message), 0)) > 0)
		any |= !!memmem(message, size, "/cpu/", strlen("/cpu/"));
	return any;
}

static void give_up(struct hotplug *hotplug, s32 cpu, int number, struct notes *notes)
{
	id_list__add(&hotplug->unwatched, cpu);
	__atomic_store_n(&hotplug->unwatched_count, hotplug->unwatched.count, __ATOMIC_RELAXED);
	notes__add(
		notes,
		"CPU %d came online, and what it has run since is missing: %s. Start again to watch it.",
		cpu, number == ENOENT ? "it had no events at the start" : strerror(number));
}

void hotplug__check(struct hotplug *hotplug, bool now, int (*watch)(void *context, s32 cpu),
		    void *context, struct notes *notes)
{
	struct id_list online __cleanup(id_list__exit) = {};
	u64 time = clock__now(CLOCK_MONOTONIC);
	struct error ignored;

	if (!has_news(hotplug) && !now && time < hotplug->due_ns)
		return;
	hotplug->due_ns = time + LOOK_INTERVAL;
	target__read_online_cpus(&online, &ignored);
	vec__for_each(&online, cpu) {
		u64 *known = table__get(&hotplug->lives, &(u64){ *cpu }, NULL);
		u64 life = life_of(hotplug, *cpu);
		int result;

		if (!life || life == *known ||
		    (target__has_chosen_cpus(hotplug->target) &&
		     !id_list__has(&hotplug->target->cpus, *cpu)))
			continue;
		result = watch(context, *cpu);
		if (result < 0 && errno == ENODEV)
			continue;
		*known = life;
		if (result < 0)
			give_up(hotplug, *cpu, errno, notes);
		else if (result)
			notes__add(notes,
				   "CPU %d came online, and is watched from a moment later on.",
				   *cpu);
	}
}
