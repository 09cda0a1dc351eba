// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/fallback.h"

#include <libunwind.h>

/* Exported for programs that bring their own memory, but declared in no header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
				       unw_proc_info_t *info, int need_unwind_info, void *argument);

struct fallback {
	unw_addr_space_t space;
};

struct step {
	const struct image *image;
	u64 bias; /* from link addresses to those of the process */
	struct unwind_state *state;
	bool has_table;
};

static bool find_table(const struct step *step, unw_dyn_info_t *table)
{
	struct frame_table found;

	if (!image__frame_table(step->image, &found))
		return false;
	*table = (unw_dyn_info_t){ .format = UNW_INFO_FORMAT_REMOTE_TABLE, .end_ip = -1 };
	table->u.rti.segbase = found.base + step->bias;
	table->u.rti.table_data = found.address + step->bias;
	table->u.rti.table_len = found.pairs.left / sizeof(unw_word_t);
	return true;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	struct step *step = argument;
	unw_dyn_info_t table;

	step->has_table = find_table(step, &table) &&
			  !UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info,
							      need_unwind_info, step);
	/* Any error but UNW_ENOINFO, on which it would start to guess. */
	return step->has_table ? 0 : -UNW_EINVAL;
}

static void put_unwind_info(unw_addr_space_t space __maybe_unused,
			    unw_proc_info_t *info __maybe_unused, void *argument __maybe_unused)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space __maybe_unused,
				  unw_word_t *address __maybe_unused, void *argument __maybe_unused)
{
	return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t space __maybe_unused, unw_word_t address, unw_word_t *value,
		      int write, void *argument)
{
	struct step *step = argument;
	struct cursor bytes;
	u64 word;

	if (write)
		return -UNW_EINVAL;
	if (image__offset(step->image, address - step->bias, &word)) {
		bytes = image__at(step->image, word);
		word = cursor__u64(&bytes);
	} else if (!unwind_state__read(step->state, address, sizeof(word), &word)) {
		return -UNW_EINVAL;
	}
	*value = word;
	return 0;
}

/* It numbers the general registers as DWARF does, and the instruction pointer after them. */
static int access_reg(unw_addr_space_t space __maybe_unused, unw_regnum_t number, unw_word_t *value,
		      int write, void *argument)
{
	const struct unwind_state *state = ((struct step *)argument)->state;
	u32 slot = arch__slot(state->arch, number);
	u64 word = state->ip - state->is_return;

	if (slot == state->arch->return_slot && !state->arch->link_register)
		slot = ARCH_MAX_SLOTS;
	if (write || (slot != ARCH_MAX_SLOTS && !unwind_state__get(state, slot, &word)))
		return -UNW_EBADREG;
	*value = word;
	return 0;
}

struct fallback *fallback__new(void)
{
	struct fallback *fallback = xcalloc(1, sizeof(*fallback));
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};

	fallback->space = unw_create_addr_space(&accessors, 0);
	/* Its cache goes by address, and ours serve many processes. */
	if (fallback->space)
		unw_set_caching_policy(fallback->space, UNW_CACHE_NONE);
	return fallback;
}

void fallback__delete(struct fallback *fallback)
{
	if (fallback && fallback->space)
		unw_destroy_addr_space(fallback->space);
	free(fallback);
}

static void take_registers(unw_cursor_t *cursor, struct unwind_state *state)
{
	struct unwind_state caller = *state;
	unw_word_t value;

	caller.known = 0;
	for (u32 slot = 0; slot < state->arch->slots; slot++) {
		if (!unw_get_reg(cursor, slot == state->arch->sp_slot ? UNW_REG_SP : (int)slot,
				 &value))
			unwind_state__set(&caller, slot, value);
	}
	caller.ip = unw_get_reg(cursor, UNW_REG_IP, &value) ? 0 : value;
	*state = caller;
}

enum fallback_result fallback__step(struct fallback *fallback, const struct image *image,
				    u64 offset, struct unwind_state *state)
{
	struct step step = { .image = image, .state = state };
	unw_cursor_t cursor;
	u64 address;
	int result;

	if (!fallback->space || !image__address(image, offset - state->is_return, &address))
		return FALLBACK_NO_TABLE;
	step.bias = state->ip - state->is_return - address;
	if (unw_init_remote(&cursor, fallback->space, &step))
		return FALLBACK_FAILED;
	result = unw_step(&cursor);
	if (!step.has_table)
		return FALLBACK_NO_TABLE;
	if (result < 0)
		return FALLBACK_FAILED;
	take_registers(&cursor, state);
	return FALLBACK_STEPPED;
}
