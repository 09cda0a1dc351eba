/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the records of the opened events into those of the recording's, unwinding their stacks. */
#ifndef FAULTLINE_CAPTURE_LIVE_UNWIND_H
#define FAULTLINE_CAPTURE_LIVE_UNWIND_H

#include "capture/live_events.h"
#include "event/record.h"
#include "process/thread.h"

#define LIVE_MOST_FRAMES 1024

/*
 * With @may_shrink it goes back to small copies when the large ones overflow their ring. That can
 * cost each thread one sample, so it is for events that are there only for their stacks.
 */
struct live_unwind *live_unwind__new(struct live_events *live, bool may_shrink);
void live_unwind__delete(struct live_unwind *unwind);
/* As unwinder__forget(), and it forgets the threads that have had no sample since @time. */
void live_unwind__forget(struct live_unwind *unwind, u64 time);

/*
 * Changes @record, which then holds until the next call. False if it is to be left out, as the
 * second of two samples that twins took of one event.
 */
bool live_unwind__convert(struct live_unwind *unwind, struct record *record,
			  const struct thread *thread);

#endif /* FAULTLINE_CAPTURE_LIVE_UNWIND_H */
