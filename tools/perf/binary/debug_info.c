// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lines and inlined calls, through libdw. Units and functions are found by indexes of our own:
 * libdw's needs .debug_aranges, which clang does not write, and walks a whole unit for each address.
 */
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/file.h"
#include "binary/internal.h"

#define DEEPEST_SCOPE 128

struct range {
	u64 start, end;
	u64 reach; /* the greatest end of this range and those before it */
	size_t index;
};

typedef VEC(struct range) ranges_t;

struct unit {
	Dwarf_Die die;
	bool indexed;
	VEC(Dwarf_Die) functions;
	ranges_t ranges; /* of its functions */
};

struct debug_info {
	struct binary *binary;
	Dwarf *dwarf, *shared; /* the second holds what dwz moved out of the first */
	struct image *shared_image;
	VEC(struct unit) units;
	ranges_t ranges; /* of the units */
};

static bool add_ranges(ranges_t *ranges, Dwarf_Die *die, size_t index)
{
	size_t before = ranges->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker leaves code that it dropped at address 0 or 1. */
		if (start > 1 && start < end)
			vec__push(ranges, (struct range){ start, end, 0, index });
	}
	return ranges->count > before;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(b->index, a->index);
}

static void sort_ranges(ranges_t *ranges)
{
	u64 reach = 0;

	vec__sort(ranges, compare_ranges);
	vec__for_each(ranges, range)
		range->reach = reach = max_u64(reach, range->end);
}

/* Of the ranges that hold @address, the one that starts last; of equals, the first in the file. */
static const struct range *find_range(const ranges_t *ranges, u64 address)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && ranges->items[low].reach > address) {
		if (ranges->items[low].end > address)
			return &ranges->items[low];
	}
	return NULL;
}

/* libdw opens the files that DWARF names without a look at what they are. */
static bool would_block(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static bool attach_shared(struct debug_info *info, const struct binary *binary)
{
	struct build_id id = {};
	const void *bytes;
	const char *path;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &bytes);

	if (size <= 0)
		return true;
	id.size = min_u64(size, BUILD_ID_MAX);
	memcpy(id.bytes, bytes, id.size);
	info->shared_image =
		binary__unpack(binary, PACKED_SHARED_DEBUG)	       ?:
			binaries__open_debug(info->binary->owner, &id) ?:
									 binaries__open(
										 info->binary->owner, &id, "%.*s%s",
				 *path == '/' ? 0 : (int)(file__name(binary->path) - binary->path),
										 binary->path, path);
	if (!info->shared_image)
		info->shared_image = binaries__fetch_debug(binary->owner, &id);
	if (info->shared_image)
		info->shared = image__open_dwarf(info->shared_image);
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	return info->shared || !would_block(path);
}

static bool has_dwarf(const struct image *image)
{
	/* A module's DWARF is of no use until it has been relocated. */
	return image && image->header.e_type != ET_REL &&
	       (image__has(image, ".debug_info") || image__has(image, ".zdebug_info"));
}

/* libdw decompresses every section that it knows, unless that seems to have no contents. */
static void hide_unused_sections(const struct image *image)
{
	static const char *const unused[] = { ".debug_loclists", ".debug_loc", ".debug_macro",
					      ".debug_aranges" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		Elf_Scn *section = image__section(image, unused[i], &header);

		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
}

struct debug_info *debug_info__new(struct binary *binary)
{
	struct image *image = binary__image(binary);
	struct debug_info *info;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!has_dwarf(image))
		image = binary__debug_image(binary);
	if (!has_dwarf(image))
		return NULL;
	info = xcalloc(1, sizeof(*info));
	info->binary = binary;
	hide_unused_sections(image);
	info->dwarf = image__open_dwarf(image);
	if (!info->dwarf || !attach_shared(info, binary)) {
		notes__add(binary->owner->notes, "cannot read the DWARF of %s, so it has no lines.",
			   binary->path);
		debug_info__delete(info);
		return NULL;
	}
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (die.addr && add_ranges(&info->ranges, &die, info->units.count))
			vec__add(&info->units)->die = die;
	}
	sort_ranges(&info->ranges);
	return info;
}

const struct image *debug_info__shared_image(const struct debug_info *info)
{
	return info ? info->shared_image : NULL;
}

void debug_info__delete(struct debug_info *info)
{
	if (!info)
		return;
	vec__for_each(&info->units, unit) {
		vec__exit(&unit->functions);
		vec__exit(&unit->ranges);
	}
	vec__exit(&info->units);
	vec__exit(&info->ranges);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	image__delete(info->shared_image);
	free(info);
}

#define for_each_child(parent, child) \
	for (int end__ = dwarf_child(parent, child); !end__; end__ = dwarf_siblingof(child, child))

/* A function may be defined inside a namespace, a type, or another function. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for_each_child(parent, &die)
	{
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			if (add_ranges(&unit->ranges, &die, unit->functions.count))
				vec__push(&unit->functions, die);
			fallthrough;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (depth < DEEPEST_SCOPE)
				index_functions(unit, &die, depth + 1);
			break;
		default:
			break;
		}
	}
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* A name in a unit is relative to the folder that it was compiled in. */
static const char *full_path(struct debug_info *info, struct unit *unit, const char *name)
{
	const char *folder = name && *name != '/' ? string_of(&unit->die, DW_AT_comp_dir) : NULL;

	return folder ? names__format(&info->binary->names, "%s/%s", folder, name) : name;
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
	const char *split =
		string_of(&unit->die, DW_AT_dwo_name) ?: string_of(&unit->die, DW_AT_GNU_dwo_name);
	Dwarf_Die root = {};

	if (split && !would_block(full_path(info, unit, split)))
		dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &root, NULL, NULL, NULL);
	index_functions(unit, root.addr ? &root : &unit->die, 0);
	sort_ranges(&unit->ranges);
	unit->indexed = true;
}

/* Finds the call, inlined directly into @scope, that holds @address. */
static bool find_inlined(Dwarf_Die *scope, u64 address, Dwarf_Die *call, int depth)
{
	Dwarf_Die die;

	for_each_child(scope, &die)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			*call = die;
			return true;
		}
		/* A block's own ranges need not cover those of the calls in it. */
		if (tag == DW_TAG_lexical_block && depth < DEEPEST_SCOPE &&
		    find_inlined(&die, address, call, depth + 1))
			return true;
	}
	return false;
}

/* The function at @address, then the calls inlined into it, from the outside in. */
static size_t find_scopes(struct debug_info *info, struct unit *unit, u64 address,
			  Dwarf_Die *scopes)
{
	const struct range *range;
	size_t count = 1;

	if (!unit->indexed)
		index_unit(info, unit);
	range = find_range(&unit->ranges, address);
	if (!range)
		return 0;
	scopes[0] = unit->functions.items[range->index];
	while (count < DEEPEST_SCOPE &&
	       find_inlined(&scopes[count - 1], address, &scopes[count], 0))
		count++;
	return count;
}

static bool is_cxx(struct unit *unit)
{
	int language = dwarf_srclang(&unit->die);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/* NULL where the symbol says more: gcc gives a static C++ function only its bare name. */
static const char *function_name(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
				 bool alone)
{
	const char *name =
		string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);

	if (name)
		return binary__plain_name(info->binary, name);
	return alone && is_cxx(unit) ? NULL : string_of(die, DW_AT_name);
}

static struct source_line call_site(struct debug_info *info, struct unit *unit, Dwarf_Die *call)
{
	struct source_line site = {};
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value))
		site.line = value;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		site.file = full_path(info, unit, dwarf_filesrc(files, value, NULL, NULL));
	return site;
}

size_t debug_info__lines(struct debug_info *info, u64 address, struct source_line *lines,
			 size_t room)
{
	const struct range *range = find_range(&info->ranges, address);
	struct unit *unit = range ? &info->units.items[range->index] : NULL;
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	Dwarf_Die scopes[DEEPEST_SCOPE];
	size_t depth = unit ? find_scopes(info, unit, address, scopes) : 0, count = 0;
	int number;

	lines[0] = (struct source_line){};
	if (row && !dwarf_lineno(row, &number)) {
		lines[0].file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL));
		lines[0].line = number;
	}
	if (!depth)
		return row ? 1 : 0;
	for (; depth-- && count < room; count++) {
		if (count)
			lines[count] = call_site(info, unit, &scopes[depth + 1]);
		lines[count].function = function_name(info, unit, &scopes[depth], !depth && !count);
		lines[count].inlined = depth;
	}
	return count;
}
