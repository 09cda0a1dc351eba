/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads of a recording. A thread's address holds until the next change to the set. */
#ifndef FAULTLINE_PROCESS_THREADS_H
#define FAULTLINE_PROCESS_THREADS_H

#include "event/record.h"
#include "process/thread.h"

/* @generations is for space__new(). */
struct threads *threads__new(u64 *generations);
void threads__delete(struct threads *threads);

/* Adds the thread if it is new. A @pid of -1 is unknown. */
struct thread *threads__get(struct threads *threads, s32 pid, s32 tid);

/* Each gives the thread concerned. @time is 0 if the record has none. */
struct thread *threads__fork(struct threads *threads, const struct task_record *task,
			     bool inherits_mappings);
struct thread *threads__rename(struct threads *threads, const struct comm_record *comm, u64 time);
struct thread *threads__exit(struct threads *threads, const struct task_record *task);

/* The number that are remembered, those that exited a short while ago among them. */
size_t threads__count(const struct threads *threads);

/*
 * Linux reports an exec in its middle, while the user registers still lead into the old program.
 * This gives that program's mappings, or NULL once thread__finish_exec() has been called.
 */
const struct space *thread__space_before_exec(const struct thread *thread);
void thread__finish_exec(struct thread *thread);

/* The mappings that explain a user address: the thread's own, or else those from before its exec. */
static inline const struct space *thread__space_at(const struct thread *thread, u64 address)
{
	const struct space *old = thread__space_before_exec(thread);

	return unlikely(old) && !space__find(thread->space, address) ? old : thread->space;
}

/* Calls @visit for each thread that has not exited. */
void threads__visit(const struct threads *threads,
		    void (*visit)(void *context, const struct thread *thread), void *context);

/* Forgets the comms that no thread has, and calls space__keep() for every space. */
void threads__sweep(struct threads *threads, struct names *mapping_names);

#endif /* FAULTLINE_PROCESS_THREADS_H */
