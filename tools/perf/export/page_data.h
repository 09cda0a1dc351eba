/* SPDX-License-Identifier: GPL-2.0-only */
/* This writes a cube for the page's script, whose export/page/data.js reads it. */
#ifndef FAULTLINE_EXPORT_PAGE_DATA_H
#define FAULTLINE_EXPORT_PAGE_DATA_H

#include "base/json.h"
#include "export/dimensions.h"

/* Level 0 has all the detail, and each later one takes less room. Sums stay exact at every level. */
#define DETAIL_LEVELS 8

/* Adds members to an open object. */
void page_data__put(struct json *json, struct dimensions *names, size_t level);

#endif /* FAULTLINE_EXPORT_PAGE_DATA_H */
