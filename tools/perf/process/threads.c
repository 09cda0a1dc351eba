// SPDX-License-Identifier: GPL-2.0-only
#include "process/threads.h"

/*
 * A thread runs on in the kernel after its EXIT record, and is sampled there. So it is forgotten
 * only when many others have exited since and some time has passed, or when very many have.
 */
#define EXITED_FEWEST 256
#define EXITED_MOST 16384
#define EXITED_NS NSEC_PER_SEC

struct process {
	s32 pid;
	u32 threads;
	struct space *space;
};

struct task {
	struct thread thread;
	struct process *process;
	struct space *before_exec;
	bool named;
	bool exited;
	u64 exit_time;
	struct task *older, *newer; /* among the exited */
};

struct threads {
	struct table tasks; /* tid -> struct task * */
	struct table processes; /* pid -> struct process *, the newest with that ID */
	struct task *last_found;
	struct task *oldest_exited, *newest_exited;
	size_t exited;
	struct names comms;
	u64 *generations;
};

static void *find_by_id(const struct table *table, s32 id)
{
	void **found = table__find(table, &(u64){ (u32)id });

	return found ? *found : NULL;
}

static void set_by_id(struct table *table, s32 id, void *object)
{
	u64 key = (u32)id;

	if (object)
		*(void **)table__get(table, &key, NULL) = object;
	else
		table__remove(table, &key);
}

static void join_process(struct threads *threads, struct task *task, s32 pid)
{
	struct process *process = find_by_id(&threads->processes, pid);

	if (!process) {
		process = xmalloc(sizeof(*process));
		*process =
			(struct process){ .pid = pid, .space = space__new(threads->generations) };
		set_by_id(&threads->processes, pid, process);
	}
	process->threads++;
	task->process = process;
	task->thread.pid = pid;
	task->thread.space = process->space;
}

static void leave_process(struct threads *threads, struct process *process)
{
	if (--process->threads)
		return;
	if (find_by_id(&threads->processes, process->pid) == process)
		set_by_id(&threads->processes, process->pid, NULL);
	space__delete(process->space);
	free(process);
}

static void unlist_exited(struct threads *threads, struct task *task)
{
	if (!task->exited)
		return;
	*(task->older ? &task->older->newer : &threads->oldest_exited) = task->newer;
	*(task->newer ? &task->newer->older : &threads->newest_exited) = task->older;
	task->exited = false;
	threads->exited--;
}

static void list_exited(struct threads *threads, struct task *task, u64 time)
{
	unlist_exited(threads, task);
	task->exited = true;
	task->exit_time = time;
	task->older = threads->newest_exited;
	task->newer = NULL;
	*(task->older ? &task->older->newer : &threads->oldest_exited) = task;
	threads->newest_exited = task;
	threads->exited++;
}

static void free_task(struct threads *threads, struct task *task)
{
	unlist_exited(threads, task);
	leave_process(threads, task->process);
	space__delete(task->before_exec);
	free(task);
	threads->last_found = NULL;
}

/* Takes the place of any earlier thread with @tid. */
static struct task *add_task(struct threads *threads, s32 pid, s32 tid, const char *comm)
{
	struct task *earlier = find_by_id(&threads->tasks, tid);
	struct task *task = xcalloc(1, sizeof(*task));

	if (!comm && !tid)
		comm = names__intern(&threads->comms, "swapper");
	task->named = comm;
	task->thread.comm = comm ?: names__format(&threads->comms, ":%d", tid);
	task->thread.tid = tid;
	join_process(threads, task, pid);
	set_by_id(&threads->tasks, tid, task);
	if (earlier)
		free_task(threads, earlier);
	return task;
}

static struct task *get_task(struct threads *threads, s32 pid, s32 tid)
{
	struct task *task = threads->last_found;

	if (!task || task->thread.tid != tid)
		task = find_by_id(&threads->tasks, tid);
	if (!task) {
		task = add_task(threads, pid, tid, NULL);
	} else if (unlikely(task->thread.pid != pid) && pid != -1) {
		/* Either its process was unknown, or the ID was reused and the FORK was lost. */
		bool same = task->thread.pid == -1 && task->named;

		task = add_task(threads, pid, tid, same ? task->thread.comm : NULL);
	}
	threads->last_found = task;
	return task;
}

struct threads *threads__new(u64 *generations)
{
	struct threads *threads = xcalloc(1, sizeof(*threads));

	table__init(&threads->tasks, sizeof(u64), sizeof(struct task *));
	table__init(&threads->processes, sizeof(u64), sizeof(struct process *));
	threads->generations = generations;
	return threads;
}

void threads__delete(struct threads *threads)
{
	struct task **task;

	table__for_each(&threads->tasks, task)
		free_task(threads, *task);
	table__exit(&threads->tasks);
	table__exit(&threads->processes);
	names__exit(&threads->comms);
	free(threads);
}

struct thread *threads__get(struct threads *threads, s32 pid, s32 tid)
{
	return &get_task(threads, pid, tid)->thread;
}

struct thread *threads__fork(struct threads *threads, const struct task_record *task,
			     bool inherits_mappings)
{
	struct task *parent = get_task(threads, task->ppid, task->ptid);
	bool new_process = task->pid != task->ppid && task->pid == task->tid;
	struct task *child;

	if (task->tid == task->ptid)
		return threads__get(threads, task->pid, task->tid);
	if (new_process)
		set_by_id(&threads->processes, task->pid, NULL);
	child = add_task(threads, task->pid, task->tid, parent->named ? parent->thread.comm : NULL);
	if (new_process && inherits_mappings)
		space__assign(child->thread.space, parent->thread.space);
	return &child->thread;
}

struct thread *threads__rename(struct threads *threads, const struct comm_record *comm, u64 time)
{
	struct task *task = get_task(threads, comm->pid, comm->tid);

	task->thread.comm = names__intern(&threads->comms, comm->name);
	task->named = true;
	/* A thread that calls exec takes over the ID of its leader, which has just exited. */
	unlist_exited(threads, task);
	/* Records without times are out of order: the new mappings may have come already. */
	if (comm->exec && time) {
		if (!task->before_exec)
			task->before_exec = space__new(threads->generations);
		space__assign(task->before_exec, task->thread.space);
		space__assign(task->thread.space, NULL);
	}
	return &task->thread;
}

static void forget_exited(struct threads *threads, u64 now)
{
	while (threads->exited > EXITED_FEWEST) {
		struct task *task = threads->oldest_exited;

		if (threads->exited < EXITED_MOST && now < task->exit_time + EXITED_NS)
			return;
		set_by_id(&threads->tasks, task->thread.tid, NULL);
		free_task(threads, task);
	}
}

struct thread *threads__exit(struct threads *threads, const struct task_record *task)
{
	struct task *exited;

	forget_exited(threads, task->time);
	exited = get_task(threads, task->pid, task->tid);
	list_exited(threads, exited, task->time);
	thread__finish_exec(&exited->thread);
	return &exited->thread;
}

size_t threads__count(const struct threads *threads)
{
	return threads->tasks.count;
}

const struct space *thread__space_before_exec(const struct thread *thread)
{
	return container_of(thread, const struct task, thread)->before_exec;
}

void thread__finish_exec(struct thread *thread)
{
	struct task *task = container_of(thread, struct task, thread);

	if (likely(!task->before_exec))
		return;
	space__delete(task->before_exec);
	task->before_exec = NULL;
}

void threads__visit(const struct threads *threads,
		    void (*visit)(void *context, const struct thread *thread), void *context)
{
	struct task **entry;

	table__for_each(&threads->tasks, entry) {
		if (!(*entry)->exited)
			visit(context, &(*entry)->thread);
	}
}

void threads__sweep(struct threads *threads, struct names *mapping_names)
{
	struct names comms = {};
	struct table seen; /* by process */
	struct task **entry;

	table__init(&seen, sizeof(u64), sizeof(bool));
	table__for_each(&threads->tasks, entry) {
		struct task *task = *entry;
		bool *kept = table__get(&seen, &task->process, NULL);

		task->thread.comm = names__intern(&comms, task->thread.comm);
		if (task->before_exec)
			space__keep(task->before_exec, mapping_names);
		if (!*kept)
			space__keep(task->process->space, mapping_names);
		*kept = true;
	}
	table__exit(&seen);
	names__exit(&threads->comms);
	threads->comms = comms;
}
