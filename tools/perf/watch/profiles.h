/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * These are the profiles that clients are waiting for. A client's thread asks for one and sleeps, while
 * the watch's thread writes the next seconds to a clip in a temporary folder.
 */
#ifndef FAULTLINE_WATCH_PROFILES_H
#define FAULTLINE_WATCH_PROFILES_H

#include "watch/clip.h"

struct profiles *profiles__new(void);
void profiles__delete(struct profiles *profiles);

enum profile_outcome {
	PROFILE_MADE,
	PROFILE_TOO_MANY,
	PROFILE_FAILED,
};

/* This is for the clients' threads. *@bytes is to be freed. */
enum profile_outcome profiles__request(struct profiles *profiles, u64 ns, char **bytes,
				       size_t *size);

void profiles__add(struct profiles *profiles, const struct record *record);

/* Begins the profiles that have been asked for, as @plan says, and ends those whose time is over. */
void profiles__advance(struct profiles *profiles, struct clip_plan plan,
		       const struct open_binaries *binaries);

/* Returns when the earliest that is being recorded began, or U64_MAX. */
u64 profiles__start(struct profiles *profiles);

/* Fails those that are waiting, and any that are asked for later. */
void profiles__stop(struct profiles *profiles);

#endif /* FAULTLINE_WATCH_PROFILES_H */
