// SPDX-License-Identifier: GPL-2.0-only
#include "watch/profiles.h"

#include <pthread.h>
#include <unistd.h>

#include "watch/analysis.h"

#define MOST_PROFILES 2

/* A storm ends a profile early rather than take more room than this. */
#define LARGEST_CLIP (16 * MIB)

enum profile_state {
	PROFILE_FREE,
	PROFILE_ASKED,
	PROFILE_RECORDING,
	PROFILE_RECORDED,
};

/* The watch's thread owns it while it is asked or recording, and the client's after that. */
struct profile_slot {
	enum profile_state state;
	bool failed;
	u64 ns;
	const char *path;
	struct clip *clip;
	struct kept_binaries kept;
};

struct profiles {
	pthread_mutex_t lock; /* for the states */
	pthread_cond_t recorded;
	bool stopped;
	struct profile_slot slots[MOST_PROFILES];
};

#define for_each_slot(profiles, slot)                       \
	for (struct profile_slot *slot = (profiles)->slots; \
	     slot < (profiles)->slots + MOST_PROFILES; slot++)

struct profiles *profiles__new(void)
{
	struct profiles *profiles = xcalloc(1, sizeof(*profiles));

	pthread_mutex_init(&profiles->lock, NULL);
	pthread_cond_init(&profiles->recorded, NULL);
	return profiles;
}

void profiles__delete(struct profiles *profiles)
{
	if (!profiles)
		return;
	pthread_cond_destroy(&profiles->recorded);
	pthread_mutex_destroy(&profiles->lock);
	free(profiles);
}

static struct profile_slot *await_recording(struct profiles *profiles, u64 ns, const char *path)
{
	struct profile_slot *taken = NULL;

	pthread_mutex_lock(&profiles->lock);
	for_each_slot(profiles, slot) {
		if (slot->state == PROFILE_FREE && !profiles->stopped)
			taken = slot;
	}
	if (taken) {
		taken->state = PROFILE_ASKED;
		taken->ns = ns;
		taken->path = path;
	}
	while (taken && taken->state != PROFILE_RECORDED)
		pthread_cond_wait(&profiles->recorded, &profiles->lock);
	pthread_mutex_unlock(&profiles->lock);
	return taken;
}

enum profile_outcome profiles__request(struct profiles *profiles, u64 ns, char **bytes,
				       size_t *size)
{
	char *folder __autofree = xasprintf("%s/faultline-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	char *path __autofree = mkdtemp(folder) ? xasprintf("%s/faults.data", folder) : NULL;
	struct profile_slot *slot = path ? await_recording(profiles, ns, path) : NULL;

	*bytes = slot && !slot->failed ? analysis__profile(folder, path, &slot->kept, size) : NULL;
	if (!path)
		return PROFILE_FAILED;
	unlink(path);
	rmdir(folder);
	if (!slot)
		return PROFILE_TOO_MANY;
	kept_binaries__exit(&slot->kept);
	pthread_mutex_lock(&profiles->lock);
	slot->state = PROFILE_FREE;
	pthread_mutex_unlock(&profiles->lock);
	return *bytes ? PROFILE_MADE : PROFILE_FAILED;
}

void profiles__add(struct profiles *profiles, const struct record *record)
{
	for_each_slot(profiles, slot) {
		if (slot->clip)
			clip__add(slot->clip, record);
	}
}

static void hand_over(struct profiles *profiles, struct profile_slot *slot, bool failed)
{
	clip__delete(slot->clip);
	slot->clip = NULL;
	slot->failed = failed;
	slot->state = PROFILE_RECORDED;
	pthread_cond_broadcast(&profiles->recorded);
}

static void begin(struct profiles *profiles, struct profile_slot *slot, struct clip_plan plan)
{
	struct error ignored;

	plan.path = slot->path;
	plan.most_bytes = LARGEST_CLIP;
	slot->state = PROFILE_RECORDING;
	slot->clip = clip__new(&plan, &ignored);
	if (!slot->clip)
		hand_over(profiles, slot, true);
}

void profiles__advance(struct profiles *profiles, struct clip_plan plan,
		       const struct open_binaries *binaries)
{
	struct error ignored;

	pthread_mutex_lock(&profiles->lock);
	for_each_slot(profiles, slot) {
		if (slot->state == PROFILE_ASKED)
			begin(profiles, slot, plan);
		else if (slot->clip && (clip__is_full(slot->clip) ||
					plan.now - clip__start(slot->clip) >= slot->ns))
			hand_over(profiles, slot,
				  clip__finish(slot->clip, plan.now, binaries, &slot->kept,
					       &ignored));
	}
	pthread_mutex_unlock(&profiles->lock);
}

u64 profiles__start(struct profiles *profiles)
{
	u64 start = U64_MAX;

	for_each_slot(profiles, slot)
		start = slot->clip ? min_u64(start, clip__start(slot->clip)) : start;
	return start;
}

void profiles__stop(struct profiles *profiles)
{
	pthread_mutex_lock(&profiles->lock);
	profiles->stopped = true;
	for_each_slot(profiles, slot) {
		if (slot->state == PROFILE_ASKED || slot->state == PROFILE_RECORDING)
			hand_over(profiles, slot, true);
	}
	pthread_mutex_unlock(&profiles->lock);
}
