/* SPDX-License-Identifier: GPL-2.0-only */
/* A running process's mappings. */
#ifndef FAULTLINE_HOST_PROC_MAPS_H
#define FAULTLINE_HOST_PROC_MAPS_H

#include "event/record.h"

/*
 * Calls @visit for each line of /proc/PID/maps, with the name that the kernel's own record would
 * have ("//anon" for none, and " (deleted)" after a file that is), except that a named region keeps
 * its "[anon:NAME]". Gives -1 and errno if the file cannot be read.
 */
int proc_maps__read(s32 pid, void (*visit)(void *context, const struct mmap_record *mmap),
		    void *context);

#endif /* FAULTLINE_HOST_PROC_MAPS_H */
