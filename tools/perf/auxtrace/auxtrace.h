/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This makes samples from the trace in a recording's AUX areas. Decoding needs the program's code as it
 * was mapped at each moment, so it goes in step with the other records: before each of those is applied,
 * every queue is decoded up to its time.
 */
#ifndef FAULTLINE_AUXTRACE_AUXTRACE_H
#define FAULTLINE_AUXTRACE_AUXTRACE_H

#include "auxtrace/itrace.h"
#include "auxtrace/step.h"
#include "event/sample.h"
#include "perfdata/source.h"
#include "process/machine.h"

#define LONGEST_INSTRUCTION 15

/* This is what a sample, or a record of type RECORD_AUXTRACE_ERROR, was made from. */
struct traced {
	struct trace_step step;
	u8 code[LONGEST_INSTRUCTION]; /* step.size bytes of a sample's instruction */
};

/*
 * Returns NULL if there is no trace, or with a note if it cannot be decoded. It adds the events of its
 * samples to the recording, and replaces a default in @options with what that means for this trace.
 */
struct auxtrace *auxtrace__new(struct source *source, struct machine *machine,
			       struct itrace_options *options, struct notes *notes);

/* It also tells the user how many gaps there were. */
void auxtrace__delete(struct auxtrace *auxtrace);

/*
 * Gives the next sample or gap that belongs before the record @next, or before the end if that is NULL.
 * Once it has returned NULL, @next counts as passed. All that it gives holds until the next call.
 */
const struct traced *auxtrace__next(struct auxtrace *auxtrace, const struct record *next,
				    struct record *record, struct sample *sample,
				    const struct thread **thread);

/* Prints the packets that follow an AUXTRACE record, if the recording's trace has any that we know. */
void auxtrace__dump(struct out *out, const struct recording *recording, const struct record *chunk);

#endif /* FAULTLINE_AUXTRACE_AUXTRACE_H */
