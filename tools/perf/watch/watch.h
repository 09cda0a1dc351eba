/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A watch reads a live capture for as long as that runs. It keeps the last seconds, saves them around
 * each incident, and keeps the totals that its server gives out.
 */
#ifndef FAULTLINE_WATCH_WATCH_H
#define FAULTLINE_WATCH_WATCH_H

#include "watch/folder.h"
#include "watch/server.h"
#include "watch/trigger.h"

struct watch_options {
	struct folder folder; /* with its path and its limit */
	u64 keep_ns;
	struct fault_budget triggers;
	const char *listen; /* or NULL */
};

/* Opens the folder and the socket, so that a mistake in either shows before anything runs. */
struct watch *watch__new(struct watch_options *options, struct notes *notes, struct error *err);
void watch__delete(struct watch *watch);

/* This is for the fault session. */
const struct quick_sink *watch__quick_sink(const struct watch *watch);

/* Call it once the command has been forked, and before any thread is started. */
void watch__take_signal(void);

/* Returns when the capture ends. */
int watch__run(struct watch *watch, struct source *source, struct resolver *resolver,
	       struct fault_meter *meter, struct error *err);

#endif /* FAULTLINE_WATCH_WATCH_H */
