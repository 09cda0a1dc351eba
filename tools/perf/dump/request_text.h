/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as they are about to be opened. */
#ifndef FAULTLINE_DUMP_REQUEST_TEXT_H
#define FAULTLINE_DUMP_REQUEST_TEXT_H

#include "base/out.h"
#include "request/request.h"

/* For each, a line with its name and attr, and one with the filter that the kernel would get. */
void requests__print(struct out *out, const struct requests *requests);

#endif /* FAULTLINE_DUMP_REQUEST_TEXT_H */
