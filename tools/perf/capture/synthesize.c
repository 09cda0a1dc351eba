// SPDX-License-Identifier: GPL-2.0-only
#include "capture/synthesize.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "binary/mapped.h"
#include "host/cgroups.h"
#include "host/proc_maps.h"
#include "host/proc_task.h"
#include "event/encode.h"

struct synthesis {
	struct out *out;
	struct record stamp;
	bool data;
	VEC(struct mmap_record) mappings; /* of the process at hand */
	struct arena names;
};

/* The first line of a file for which @match gives a result. It reads no further: /proc is slow. */
static char *find_line(const char *path, const char *(*match)(char *line))
{
	FILE *file = fopen(path, "re");
	char *line __autofree = NULL;
	const char *found = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (!found && getline(&line, &capacity, file) > 0)
		found = match(line);
	fclose(file);
	return found ? xstrdup(found) : NULL;
}

static const char *match_cpu_model(char *line)
{
	const char *key = text__trim(strsep(&line, ":"));

	return line && (!strcmp(key, "model name") || !strcmp(key, "cpu")) ? text__trim(line) :
									     NULL;
}

void synthesize__header(struct recording *recording, char *const *command_line)
{
	struct utsname host;

	if (!uname(&host)) {
		recording->hostname = xstrdup(host.nodename);
		recording->os_release = xstrdup(host.release);
		recording->arch = xstrdup(host.machine);
	}
	recording->version = xstrdup("faultline-" FAULTLINE_VERSION);
	recording->cpu_description = find_line("/proc/cpuinfo", match_cpu_model);
	recording->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	recording->cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	recording->total_memory_kb = (u64)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
	for (; command_line && *command_line; command_line++)
		vec__push(&recording->command_line, xstrdup(*command_line));
}

static const char *match_kernel_start(char *line)
{
	return text__ends_with(line, " _text\n") || text__ends_with(line, " _stext\n") ?
		       text__trim(line) :
		       NULL;
}

static void add_kernel_mapping(struct out *out, const struct record *stamp, const char *name,
			       u64 start, u64 length, u64 offset)
{
	const struct mmap_record mmap = {
		.pid = -1,
		.start = start,
		.length = length,
		.offset = offset,
		.prot = PROT_READ | PROT_EXEC,
		.name = name,
	};

	encode__mmap(out, stamp, PERF_RECORD_MISC_KERNEL, &mmap);
}

/* Gives the address of the first module above @kernel_start, or the top of memory. */
static u64 add_modules(struct out *out, const struct record *stamp, u64 kernel_start)
{
	char *text __autofree = file__read("/proc/modules", 1 << 24, NULL);
	char *rest = text;
	u64 first = U64_MAX;

	for (const char *line; (line = text__next(&rest, "\n"));) {
		char name[128], bracketed[sizeof(name) + 2];
		u64 size, start;

		if (sscanf(line, "%127s %llu %*s %*s %*s %llx", name, &size, &start) != 3 || !start)
			continue;
		snprintf(bracketed, sizeof(bracketed), "[%s]", name);
		add_kernel_mapping(out, stamp, bracketed, start, size, 0);
		if (start > kernel_start)
			first = min_u64(first, start);
	}
	return first;
}

void synthesize__kernel(struct out *out, const struct record *stamp, struct notes *notes)
{
	char *line __autofree = find_line("/proc/kallsyms", match_kernel_start);
	struct out modules __cleanup(out__exit) = OUT_MEMORY;
	u64 start = line ? strtoull(line, NULL, 16) : 0;
	char *name __autofree = NULL;

	if (!start) {
		if (!stamp->event->attr.exclude_kernel)
			notes__add(
				notes,
				"/proc/kallsyms hides the kernel's addresses, so its functions will have no names.\n"
				"Run as root, with kernel.kptr_restrict below 2.");
		return;
	}
	/* The symbol in the name, and its address as the offset, let a reader undo KASLR. */
	name = xasprintf("[kernel.kallsyms]%s", strrchr(line, ' ') + 1);
	add_kernel_mapping(out, stamp, name, start, add_modules(&modules, stamp, start) - start,
			   start);
	out__bytes(out, modules.bytes, modules.size);
}

static void add_cgroup(void *context, u64 id, const char *path)
{
	struct synthesis *synthesis = context;

	encode__cgroup(synthesis->out, &synthesis->stamp, id, path);
}

void synthesize__cgroups(struct out *out, const struct record *stamp)
{
	cgroups__visit(add_cgroup, &(struct synthesis){ .out = out, .stamp = *stamp });
}

static void collect_mapping(void *context, const struct mmap_record *found)
{
	struct synthesis *synthesis = context;

	vec__push(&synthesis->mappings, *found);
	vec__last(&synthesis->mappings)->name =
		arena__string(&synthesis->names, found->name, strlen(found->name));
}

/*
 * Anonymous code that fills a hole in a loaded file was moved there, to get huge pages. This returns
 * the neighbour that tells its place in the file, or NULL.
 */
static const struct mmap_record *moved_from(const struct mmap_record *code,
					    const struct mmap_record *below,
					    const struct mmap_record *above)
{
	if (!(code->prot & PROT_EXEC) ||
	    mapped__kind(code, PERF_RECORD_MISC_USER) != MAPPED_ANONYMOUS || !below->inode ||
	    below->inode != above->inode || below->start + below->length != code->start ||
	    code->start + code->length != above->start || above->offset <= below->offset)
		return NULL;
	if (above->prot & PROT_EXEC)
		return above;
	return below->prot & PROT_EXEC ||
			       below->start - below->offset == above->start - above->offset ?
		       below :
		       NULL;
}

static void add_mapping(struct synthesis *synthesis, const struct mmap_record *found)
{
	bool is_inner =
		found != synthesis->mappings.items && found != vec__last(&synthesis->mappings);
	const struct mmap_record *file = is_inner ? moved_from(found, found - 1, found + 1) : NULL;
	struct mmap_record mmap = file ? *file : *found;

	if (file) {
		mmap.offset += found->start - file->start;
		mmap.start = found->start;
		mmap.length = found->length;
		mmap.prot = found->prot;
	}

	if (!(mmap.prot & PROT_EXEC) && !synthesis->data)
		return;
	/* Readers look for a JIT's symbols only under the kernel's name for anonymous memory. */
	if (mmap.prot & PROT_EXEC && text__after(mmap.name, "[anon:"))
		mmap.name = "//anon";
	encode__mmap(synthesis->out, &synthesis->stamp, PERF_RECORD_MISC_USER, &mmap);
}

static void add_thread(struct synthesis *synthesis, s32 pid, s32 tid)
{
	struct task_record fork = { .pid = pid, .tid = tid };
	struct proc_task task;
	const struct comm_record comm = { .pid = pid, .tid = tid, .name = task.comm };

	if (!proc_task__read(tid, &task))
		return;
	fork.ppid = fork.ptid = tid == pid ? task.parent : pid;
	synthesis->stamp.pid = pid;
	synthesis->stamp.tid = tid;
	/* FORK_EXEC keeps a reader from giving the process a copy of its parent's mappings. */
	encode__task(synthesis->out, &synthesis->stamp, PERF_RECORD_FORK,
		     PERF_RECORD_MISC_FORK_EXEC, &fork);
	encode__comm(synthesis->out, &synthesis->stamp, &comm);
}

static void add_process(struct synthesis *synthesis, s32 pid, struct notes *notes)
{
	struct id_list threads __cleanup(id_list__exit) = {};

	add_thread(synthesis, pid, pid);
	if (proc_maps__read(pid, collect_mapping, synthesis) && errno != ENOENT && errno != ESRCH)
		notes__add(
			notes,
			"cannot read the mappings of some processes: %s. Their code will have no names.",
			strerror(errno));
	vec__for_each(&synthesis->mappings, mmap)
		add_mapping(synthesis, mmap);
	vec__exit(&synthesis->mappings);
	arena__exit(&synthesis->names);
	proc_task__add_threads(&threads, pid);
	vec__for_each(&threads, tid) {
		if (*tid != pid)
			add_thread(synthesis, pid, *tid);
	}
}

void synthesize__tasks(struct out *out, const struct record *stamp, const struct target *target,
		       bool data, struct notes *notes)
{
	struct synthesis synthesis = { .out = out, .stamp = *stamp, .data = data };
	struct id_list processes __cleanup(id_list__exit) = {};

	if (target__is_cpus(target))
		id_list__read_folder(&processes, "/proc");
	vec__for_each(&target->processes, pid)
		id_list__add(&processes, *pid);
	vec__for_each(&target->threads, tid)
		id_list__add(&processes, proc_task__status(*tid, "Tgid"));
	vec__for_each(&processes, pid) {
		if (*pid > 0)
			add_process(&synthesis, *pid, notes);
	}
}
