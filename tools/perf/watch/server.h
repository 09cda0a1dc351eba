/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The HTTP server of a watch. It serves /metrics and /debug/pprof/faults from threads of its own, takes
 * nothing but a number from its clients, and gives each connection one request and a deadline.
 */
#ifndef FAULTLINE_WATCH_SERVER_H
#define FAULTLINE_WATCH_SERVER_H

#include "watch/metrics.h"
#include "watch/profiles.h"

/* Listens on "PORT", which is on loopback, or on "ADDRESS:PORT". It serves nothing yet. */
struct server *server__new(const char *address, struct error *err);

/* The profiles must have been stopped. */
void server__delete(struct server *server);

int server__start(struct server *server, struct metrics *metrics, struct profiles *profiles,
		  struct error *err);

/* Returns the address and the port that it has. */
const char *server__address(const struct server *server);

/* Ends the connections whose time is up. */
void server__enforce_deadlines(struct server *server);

#endif /* FAULTLINE_WATCH_SERVER_H */
