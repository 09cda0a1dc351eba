// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names of the kernel and its modules. The kernel moves at each boot, so a list of addresses is
 * used only with the distance that it has moved, which one symbol in the mapping record gives.
 */
#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/cache.h"
#include "binary/host.h"
#include "binary/internal.h"

#define LARGEST_KALLSYMS (256UL << 20)
/* The last symbol before a gap must not name all of it. */
#define LARGEST_FUNCTION (256 * 1024)
#define PAGE 4096

struct kernel_symbol {
	u64 address;
	const char *name;
	const char *module; /* "[name]", or NULL */
	char type;
};

struct kallsyms {
	char *text;
	VEC(struct kernel_symbol) symbols;
	bool running; /* it is /proc/kallsyms */
	u64 shift; /* from its addresses to the recording's */
	const char *problem; /* why it is empty */
};

void kallsyms__delete(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	vec__exit(&kallsyms->symbols);
	free(kallsyms->text);
	free(kallsyms);
}

static bool parse_line(char *line, struct kernel_symbol *symbol)
{
	const char *start = line, *type;

	symbol->address = strtoull(start, &line, 16);
	if (line == start || !isblank((u8)*line))
		return false;
	type = text__next(&line, " \t");
	symbol->name = text__next(&line, " \t");
	symbol->module = text__next(&line, " \t");
	if (!type || type[1] || !symbol->name)
		return false;
	symbol->type = *type;
	return true;
}

/* Takes over @text, which may be NULL. Gives the number of lines that make no sense. */
static size_t parse_kallsyms(struct kallsyms *kallsyms, char *text)
{
	struct kernel_symbol symbol;
	size_t malformed = 0;

	free(kallsyms->text);
	kallsyms->text = text;
	for (char *line; (line = text__next(&text, LINE_ENDS));) {
		if (!parse_line(line, &symbol))
			malformed++;
		else if (symbol.address && *symbol.name != '$' && strchr("TtWwDdBbRr", symbol.type))
			vec__push(&kallsyms->symbols, symbol);
	}
	return malformed;
}

static bool read_kallsyms(struct kallsyms *kallsyms, const char *path)
{
	parse_kallsyms(kallsyms, path ? file__read(path, LARGEST_KALLSYMS, NULL) : NULL);
	return kallsyms->symbols.count;
}

static void read_given(struct kallsyms *kallsyms, const char *path, struct notes *notes)
{
	struct error why;
	size_t malformed = parse_kallsyms(kallsyms, text__load(path, LARGEST_KALLSYMS, &why));

	if (!kallsyms->text)
		notes__add_error(notes, &why, "no symbols");
	else if (malformed)
		notes__add(notes,
			   "%s has lines that are not ADDRESS TYPE NAME (%zu); they are skipped.\n"
			   "The code of a symbol that is missing takes the name before it.",
			   path, malformed);
	else if (!kallsyms->symbols.count)
		notes__add(notes, "%s has no addresses. Copy /proc/kallsyms as root.", path);
}

/* The symbol whose address is the offset of the kernel's mapping; NULL if that is not known. */
static const char *reference_name(const struct binary *kernel)
{
	const char *name = text__after(kernel->mmap.name, KERNEL_NAME);

	return name && *name && kernel->mmap.offset ? name : NULL;
}

static bool is_running_kernel(const struct binary *kernel)
{
	const struct binaries *binaries = kernel->owner;
	struct build_id recorded = binary__recorded_id(kernel), own = host__build_id(NULL);

	if (binaries->live)
		return true;
	if (recorded.size && own.size)
		return build_id__equal(&recorded, &own);
	return host__has_release(binaries->recording) && host__made(binaries->recording);
}

static bool is_this_boot(const struct binaries *binaries)
{
	u64 boot;

	return binaries->live ||
	       (recording__fact(binaries->recording, BOOT_FACT, &boot) && boot == host__boot());
}

static bool find_shift(struct kallsyms *kallsyms, const struct binary *kernel)
{
	const char *reference = reference_name(kernel);

	vec__for_each(&kallsyms->symbols, symbol) {
		if (reference && !strcmp(symbol->name, reference)) {
			kallsyms->shift = kernel->mmap.offset - symbol->address;
			return true;
		}
	}
	return !kallsyms->running || is_this_boot(kernel->owner);
}

static void find_kallsyms(struct kallsyms *kallsyms, const struct binary *kernel)
{
	const struct binaries *binaries = kernel->owner;
	const char *given = binaries->options.kallsyms;
	struct build_id id = binary__recorded_id(kernel);
	char *cached __autofree = cache__perf_entry(&id, "kallsyms");

	if (given) {
		kallsyms->problem = "--kallsyms is of no use";
		read_given(kallsyms, given, binaries->notes);
		return;
	}
	kallsyms->problem = "the recording is from another kernel than this one";
	if (is_running_kernel(kernel)) {
		kallsyms->problem =
			"/proc/kallsyms hides addresses from this user (kernel.kptr_restrict)";
		kallsyms->running = read_kallsyms(kallsyms, "/proc/kallsyms");
	}
	if (!kallsyms->running)
		read_kallsyms(kallsyms, cached);
}

static struct kallsyms *kallsyms_of(struct binaries *binaries)
{
	struct binary *kernel = binaries__kernel(binaries);
	struct kallsyms *kallsyms = binaries->kallsyms;

	if (kallsyms)
		return kallsyms;
	kallsyms = binaries->kallsyms = xcalloc(1, sizeof(*kallsyms));
	find_kallsyms(kallsyms, kernel);
	if (!find_shift(kallsyms, kernel)) {
		kallsyms->problem = "the recording does not say where the kernel was";
		kallsyms->symbols.count = 0;
	}
	return kallsyms;
}

static bool add_listed(struct binary *binary, const struct kallsyms *kallsyms, const char *module,
		       u64 shift)
{
	/* Code that the kernel has no mapping for, such as BPF's, is where it was only in one boot. */
	bool all = binary->guest || (!module && kallsyms->running && is_this_boot(binary->owner));

	vec__for_each(&kallsyms->symbols, symbol) {
		u64 start = symbol->address + shift, size = LARGEST_FUNCTION;
		const struct kernel_symbol *next = symbol + 1;

		if (!all && strcmp(symbol->module ?: "", module ?: "") != 0)
			continue;
		if (symbol == vec__last(&kallsyms->symbols) || (symbol->module && !next->module) ||
		    (!symbol->module && next->module) || text__ends_with(symbol->name, "_etext"))
			size = align_up(start, PAGE) + PAGE - start;
		symbols__add(&binary->symbols, start, size, symbol->name,
			     isupper((u8)symbol->type) ? STB_GLOBAL : STB_LOCAL)
			->sizeless = true;
	}
	return binary->symbols.entries.count;
}

static bool add_listed_module(struct binary *binary, const struct kallsyms *kallsyms)
{
	char *module __autofree = module_name(binary->path);
	struct build_id recorded = binary__recorded_id(binary), own = host__build_id(module);
	u64 address;

	/* Each module moves by itself, so a copy of the list serves only for its own boot. */
	if (!kallsyms->running)
		return !kallsyms->shift && add_listed(binary, kallsyms, binary->name, 0);
	address = host__module_address(module);
	if (!address || (recorded.size && own.size && !build_id__equal(&recorded, &own)))
		return false;
	return add_listed(binary, kallsyms, binary->name, binary->mmap.start - address);
}

static struct image *find_vmlinux(const struct binary *kernel, const struct build_id *id)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct binaries *binaries = kernel->owner;
	const char *given = binaries->options.vmlinux, *release = binaries->recording->os_release;
	struct image *image = given ? image__open(given) : binaries__open_debug(binaries, id);

	if (given && (!image || (id->size && !build_id__equal(&image->id, id)))) {
		notes__add(binaries->notes, "--vmlinux %s is not used: %s.", given,
			   image ? "its build ID is not the recorded kernel's" :
				   "it is not a readable ELF file");
		image__delete(image);
		return NULL;
	}
	for (size_t i = 0; !image && release && i < ARRAY_SIZE(places); i++)
		image = binaries__open(binaries, id, "%s%s%s", places[i].before, release,
				       places[i].after);
	return image;
}

static u64 vmlinux_shift(const struct binary *kernel, const struct image *image)
{
	const char *reference = reference_name(kernel);
	GElf_Shdr header;
	Elf_Scn *table = image__section(image, ".symtab", &header);
	Elf_Data *data = table && reference ? elf_getdata(table, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		if (!strcmp(elf_strptr(image->elf, header.sh_link, symbol.st_name) ?: "",
			    reference))
			return kernel->mmap.offset - symbol.st_value;
	}
	notes__add(
		kernel->owner->notes,
		"the recording does not say where the kernel was, so names from vmlinux are right only without KASLR.");
	return 0;
}

struct image *kernel__find_image(struct binary *binary)
{
	const struct binaries *binaries = binary->owner;
	struct build_id id = binary__recorded_id(binary);
	struct image *image;

	if (binary->guest)
		return NULL;
	if (binary->kind == MAPPED_MODULE) {
		binary->shift = binary->mmap.start;
		return binaries__open_debug(binaries, &id) ?:
			       binaries__open(binaries, &id, "%s", binary->path);
	}
	if (!id.size && is_running_kernel(binary))
		id = host__build_id(NULL);
	image = find_vmlinux(binary, &id);
	if (image)
		binary->shift = vmlinux_shift(binary, image);
	return image;
}

static bool add_image(struct binary *binary)
{
	if (binary__image(binary))
		symbols__add_kernel_elf(&binary->symbols, binary->image, binary->shift);
	return binary->symbols.entries.count;
}

/* A guest's modules have no mappings, so they count as its kernel. */
static void add_guest(struct binary *binary)
{
	struct binaries *binaries = binary->owner;

	if (!binaries->options.guest_kallsyms || binary->kind == MAPPED_MODULE)
		return;
	binaries->guest_kallsyms = xcalloc(1, sizeof(struct kallsyms));
	read_given(binaries->guest_kallsyms, binaries->options.guest_kallsyms, binaries->notes);
	add_listed(binary, binaries->guest_kallsyms, NULL, 0);
}

void kernel__load_symbols(struct binary *binary)
{
	struct binaries *binaries = binary->owner;
	bool is_module = binary->kind == MAPPED_MODULE;
	const struct kallsyms *kallsyms;

	if (binary->guest) {
		add_guest(binary);
		return;
	}
	if (!binaries->options.vmlinux && !binaries->options.kallsyms &&
	    binary__unpack_symbols(binary))
		return;
	if (!is_module && binaries->options.vmlinux && !binaries->options.kallsyms &&
	    add_image(binary))
		return;
	kallsyms = kallsyms_of(binaries);
	if (is_module ? add_listed_module(binary, kallsyms) :
			add_listed(binary, kallsyms, NULL, kallsyms->shift))
		return;
	if (add_image(binary))
		return;
	if (kallsyms->symbols.count)
		notes__add(binaries->notes, "%s has no names: it is not loaded as it was recorded.",
			   binary->name);
	else
		notes__add(
			binaries->notes,
			"kernel addresses have no names: %s.\n"
			"Give --kallsyms a copy of that kernel's /proc/kallsyms, or --vmlinux its ELF file.",
			kallsyms->problem);
}
