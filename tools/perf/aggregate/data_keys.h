/* SPDX-License-Identifier: GPL-2.0-only */
/* The sort keys that name what lies at a sample's data address. */
#ifndef FAULTLINE_AGGREGATE_DATA_KEYS_H
#define FAULTLINE_AGGREGATE_DATA_KEYS_H

#include "aggregate/sort_keys.h"

/* The variable and the offset in it, or else the address. */
union key_value data_key__read_symbol(struct key_store *store, const struct sort_key *key,
				      const struct occurrence *occurrence);

/* The last part of the mapping's name. */
union key_value data_key__read_object(struct key_store *store, const struct sort_key *key,
				      const struct occurrence *occurrence);

#endif /* FAULTLINE_AGGREGATE_DATA_KEYS_H */
