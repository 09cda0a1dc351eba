// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc_task.h"

#include <stdio.h>

#include "base/file.h"

#define FILE_LIMIT (1 << 20)

static char *read_entry(s32 tid, const char *name)
{
	/* The files directly under /proc/TID add up every thread of the process, which is slow. */
	char *path __autofree = xasprintf("/proc/%d/task/%d/%s", tid, tid, name);

	return file__read(path, FILE_LIMIT, NULL);
}

bool proc_task__read(s32 tid, struct proc_task *task)
{
	char *text __autofree = read_entry(tid, "stat");
	/* The name may hold any byte, but nothing after it is a parenthesis. */
	const char *open = text ? strchr(text, '(') : NULL;
	const char *close = open ? strrchr(open, ')') : NULL;
	u64 user_ticks, system_ticks;
	char state;

	if (!close ||
	    sscanf(close,
		   ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu %*s %*s %*s %*s %llu",
		   &state, &task->parent, &user_ticks, &system_ticks, &task->threads) != 5)
		return false;
	snprintf(task->comm, sizeof(task->comm), "%.*s", (int)(close - open - 1), open + 1);
	task->alive = state != 'Z' && state != 'X';
	task->has_run = state != 'R' || user_ticks || system_ticks;
	return true;
}

s64 proc_task__status(s32 tid, const char *key)
{
	char *text __autofree = read_entry(tid, "status");
	char *label __autofree = xasprintf("\n%s:", key);
	const char *line = text ? strstr(text, label) : NULL;

	return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

bool proc_task__is_alive(s32 tid)
{
	struct proc_task task;

	return proc_task__read(tid, &task) && task.alive;
}

bool proc_task__process_is_alive(s32 pid)
{
	struct proc_task task;

	return proc_task__read(pid, &task) && (task.alive || task.threads > 1);
}

void proc_task__add_threads(struct id_list *threads, s32 pid)
{
	char *path __autofree = xasprintf("/proc/%d/task", pid);

	id_list__read_folder(threads, path);
}
