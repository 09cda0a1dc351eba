// SPDX-License-Identifier: GPL-2.0-only
#include "host/hotplug.h"

#include <sys/stat.h>

/* Sysfs makes this folder anew, under a new inode number, each time that a CPU comes online. */
static u64 life_of(s32 cpu)
{
	char *path __autofree = xasprintf("/sys/devices/system/cpu/cpu%d/topology", cpu);
	struct stat folder;

	return stat(path, &folder) ? 0 : folder.st_ino;
}

void hotplug__init(struct hotplug *hotplug, const struct target *target)
{
	*hotplug = (struct hotplug){ .target = target };
	if (!target__is_cpus(target))
		return;
	vec__for_each(&target->cpus, cpu)
		vec__push(&hotplug->lives, life_of(*cpu));
}

void hotplug__exit(struct hotplug *hotplug)
{
	vec__exit(&hotplug->lives);
	id_list__exit(&hotplug->unwatched);
}

static void add_unwatched(struct hotplug *hotplug, s32 cpu, const char *why, struct notes *notes)
{
	id_list__add(&hotplug->unwatched, cpu);
	notes__add(notes,
		   "CPU %d %s, and what it has run since is missing. Start again to watch it.", cpu,
		   why);
}

static void find_returned(struct hotplug *hotplug, struct notes *notes)
{
	for (size_t i = 0; i < hotplug->lives.count; i++) {
		s32 cpu = hotplug->target->cpus.items[i];
		u64 life = life_of(cpu);

		if (life && life != hotplug->lives.items[i])
			add_unwatched(hotplug, cpu, "went offline and came back", notes);
	}
}

static void find_new(struct hotplug *hotplug, struct notes *notes)
{
	struct id_list online __cleanup(id_list__exit) = {};
	struct error ignored;

	if (target__has_chosen_cpus(hotplug->target) || target__read_online_cpus(&online, &ignored))
		return;
	vec__for_each(&online, cpu) {
		if (!id_list__has(&hotplug->target->cpus, *cpu))
			add_unwatched(hotplug, *cpu, "came online", notes);
	}
}

void hotplug__check(struct hotplug *hotplug, struct notes *notes)
{
	find_returned(hotplug, notes);
	find_new(hotplug, notes);
}
