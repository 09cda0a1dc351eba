// SPDX-License-Identifier: GPL-2.0-only
#include "host/target.h"

#include <errno.h>

#include "base/file.h"
#include "host/cgroups.h"
#include "host/proc_task.h"

#define PRESENT_CPUS "/sys/devices/system/cpu/present"
#define ONLINE_CPUS "/sys/devices/system/cpu/online"

int target__read_online_cpus(struct id_list *cpus, struct error *err)
{
	char *text __autofree = file__read(ONLINE_CPUS, 1 << 16, NULL);

	if (text)
		return id_list__parse(cpus, text, true, err);
	error__system(err, errno, "cannot read " ONLINE_CPUS);
	return error__remedy(err, "Is sysfs mounted on /sys?");
}

static void find_offline_cpus(struct target *target)
{
	struct id_list present __cleanup(id_list__exit) = {};
	char *text __autofree = file__read(PRESENT_CPUS, 1 << 16, NULL);
	struct error ignored;

	if (!text || id_list__parse(&present, text, true, &ignored))
		return;
	vec__for_each(&present, cpu) {
		if (!id_list__has(&target->cpus, *cpu))
			id_list__add(&target->offline_cpus, *cpu);
	}
}

static int resolve_cpus(struct target *target, struct error *err)
{
	struct id_list online __cleanup(id_list__exit) = {};

	if (!target__has_chosen_cpus(target)) {
		if (target__read_online_cpus(&target->cpus, err))
			return -1;
		find_offline_cpus(target);
		return 0;
	}
	if (id_list__parse(&target->cpus, target->cpu_list, true, err))
		return error__context(err, "-C");
	if (target__read_online_cpus(&online, err))
		return -1;
	vec__for_each(&target->cpus, cpu) {
		if (!id_list__has(&online, *cpu))
			return error__set(
				err,
				"cannot watch CPU %d: it is offline or does not exist.\n" ONLINE_CPUS
				" lists those that are online.",
				*cpu);
	}
	return 0;
}

static int add_task(struct target *target, s32 id, bool whole_process, struct error *err)
{
	const char *kind = whole_process ? "process" : "thread";
	s32 pid = proc_task__status(id, "Tgid");

	if (pid < 0)
		return error__set(err,
				  "cannot watch %s %d: there is no such %s.\n"
				  "`ps -e%s` lists those that are running.",
				  kind, id, kind, whole_process ? "" : "L");
	if (!(whole_process ? proc_task__process_is_alive(pid) : proc_task__is_alive(id)))
		return error__set(err, "cannot watch %s %d: it has already exited.", kind, id);
	if (whole_process)
		id_list__add(&target->processes, pid);
	else if (!id_list__has(&target->processes, pid))
		id_list__add(&target->threads, id);
	return 0;
}

static int resolve_tasks(struct target *target, bool whole_process, struct error *err)
{
	const char *text = whole_process ? target->pids : target->tids;
	struct id_list ids __cleanup(id_list__exit) = {};

	if (text && id_list__parse(&ids, text, false, err))
		return error__context(err, whole_process ? "-p" : "-t");
	vec__for_each(&ids, id) {
		if (add_task(target, *id, whole_process, err))
			return -1;
	}
	return 0;
}

void target__choose_default(struct target *target, char *const *words)
{
	target->command = words;
	target->system_wide |= !words[0] && target__is_command(target);
}

int target__resolve(struct target *target, struct error *err)
{
	if (target->command && !target->command[0])
		target->command = NULL;
	if (target__is_command(target) && !target->command)
		return error__usage(
			err,
			"there is nothing to watch.\n"
			"Give a command after --, a process with -p PID, or -a for the whole system.");
	if (resolve_tasks(target, true, err) || resolve_tasks(target, false, err))
		return -1;
	if (target->cgroup && target__is_attached(target))
		return error__usage(err, "-G watches a cgroup, so it goes with no -p or -t.");
	if (target->cgroup && (target->cgroup_fd = cgroups__open(target->cgroup, err)) < 0)
		return -1;
	return resolve_cpus(target, err);
}

void target__exit(struct target *target)
{
	if (target->cgroup_fd > 0)
		close(target->cgroup_fd);
	id_list__exit(&target->processes);
	id_list__exit(&target->threads);
	id_list__exit(&target->cpus);
	id_list__exit(&target->offline_cpus);
}

bool target__is_attached(const struct target *target)
{
	return target->pids || target->tids;
}

bool target__has_chosen_cpus(const struct target *target)
{
	return target->cpu_list && !target__is_attached(target);
}

bool target__is_cpus(const struct target *target)
{
	return !target__is_attached(target) &&
	       (target->system_wide || target->cpu_list || target->cgroup);
}

bool target__is_command(const struct target *target)
{
	return !target__is_attached(target) && !target__is_cpus(target);
}
