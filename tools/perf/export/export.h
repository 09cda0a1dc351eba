/* SPDX-License-Identifier: GPL-2.0-only */
/* The file formats of `faultline export`. Documentation/using/export.md describes them. */
#ifndef FAULTLINE_EXPORT_EXPORT_H
#define FAULTLINE_EXPORT_EXPORT_H

#include "base/json.h"
#include "export/profile.h"

void export__folded(struct out *out, struct profile *profile);
void export__svg(struct out *out, struct profile *profile);
void export__pprof(struct out *out, struct profile *profile);
void export__json(struct out *out, struct profile *profile);

/* The sums must have kept their moments. */
void export__firefox(struct out *out, struct profile *profile);

/* So must these. The binary is the one with @name, or if that is NULL, the main program. */
void export__symbol_order(struct out *out, struct profile *profile, const char *name,
			  struct notes *notes);

/* The members of export__json()'s object, but for the functions and the stacks. */
void export__json_summary(struct json *json, struct profile *profile);

#endif /* FAULTLINE_EXPORT_EXPORT_H */
