// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"
#include "cli/input_options.h"
#include "dump/dump.h"
#include "dump/header.h"
#include "script/script.h"
#include "perfdata/reader.h"

struct script_request {
	struct input_options input;
	struct resolver_options resolver;
	struct filter_options filter;
	struct script_options script;
	bool lists_instructions;
	bool header, header_only, dump, dump_unsorted;
};

static int parse_options(struct invocation *run, struct script_request *request)
{
	struct script_options *script = &request->script;
	struct shown_records *show = &script->show;
	const struct option options[] = {
		OPT_INPUT(&request->input),
		OPT_CALL('F', "fields", &script->fields, "LIST",
			 "the fields to print, or +FIELD and -FIELD; see below",
			 script_fields__parse),
		OPT_FLAG('G', "hide-call-graph", &script->hide_call_graphs,
			 "print only each sample's IP"),
		OPT_FLAG(0, "inline", &script->inlines,
			 "show inlined functions in DWARF stacks (default)"),
		OPT_NUMBER(0, "max-stack", &request->resolver.max_stack, "N",
			   "print at most N frames"),
		OPT_FLAG(0, "full-source-path", &script->full_paths,
			 "print source files with their folders"),
		OPT_FLAG(0, "call-trace", &script->call_trace,
			 "print a branch trace as indented calls and returns"),
		OPT_FLAG(0, "call-ret-trace", &script->call_trace, "the same"),
		OPT_FLAG(0, "insn-trace", &request->lists_instructions,
			 "print every instruction of a hardware trace"),
		OPT_ITRACE(&request->resolver.itrace),
		OPT_FLAG(0, "ns", &script->nanoseconds, "print times to the nanosecond"),
		OPT_FLAG(0, "reltime", &script->relative_time, "print times since the first line"),
		OPT_FLAG(0, "deltatime", &script->delta_time, "print times since the line before"),
		OPT_FLAG(0, "header", &request->header, "first say how the recording was made"),
		OPT_FLAG(0, "header-only", &request->header_only, "say only that"),
		OPT_FLAG('D', "dump-raw-trace", &request->dump,
			 "print every record in hexadecimal"),
		OPT_FLAG(0, "dump-unsorted-raw-trace", &request->dump_unsorted,
			 "the same, in the file's order"),
		OPT_FLAG(0, "show-task-events", &show->tasks, "print forks, names and exits"),
		OPT_FLAG(0, "show-mmap-events", &show->mmaps, "print mappings"),
		OPT_FLAG(0, "show-switch-events", &show->switches, "print context switches"),
		OPT_FLAG(0, "show-namespace-events", &show->namespaces, "print namespaces"),
		OPT_FLAG(0, "show-cgroup-events", &show->cgroups, "print new cgroups"),
		OPT_FLAG(0, "show-lost-events", &show->lost, "print losses"),
		OPT_FLAG(0, "show-round-events", &show->rounds,
			 "print the ends of rounds, and do not sort"),
		OPT_FLAG(0, "show-bpf-events", &show->bpf, "print BPF programs and their symbols"),
		OPT_FLAG(0, "show-text-poke-events", &show->text_pokes,
			 "print changes to the kernel's code"),
		OPT_FILTER(&request->filter, 0),
		OPT_CONTEXTS(&request->resolver.contexts),
		OPT_SYMBOLS(&request->resolver.binaries),
		OPT_END(),
	};

	script->inlines = request->resolver.itrace.lists = true;
	if (options__parse_all(run, options))
		return -1;
	if (script->relative_time && script->delta_time)
		return error__usage(&run->err, "--reltime and --deltatime cannot go together.");
	request->resolver.binaries.force = request->input.force;
	if (script->call_trace)
		return itrace_options__parse(&request->resolver.itrace, "be", &run->err);
	if (!request->lists_instructions)
		return 0;
	script->nanoseconds = true;
	return itrace_options__parse(&request->resolver.itrace, "i0nse", &run->err) ?:
		       script_fields__parse(&script->fields, "+insn,-event,-period", &run->err);
}

static int print_samples(struct invocation *run, struct source *source,
			 const struct script_request *request)
{
	struct resolver *resolver = resolver__new(source, &request->resolver, &run->notes);
	struct filter *filter =
		filter__new(&request->filter, resolver, source->recording, &run->err);
	int result = filter ? script__print(&run->out, resolver, source, filter, &request->script,
					    &run->err) :
			      -1;

	if (!result && !out__flush(&run->out, &run->err)) {
		resolver__note_truncation(resolver);
		resolver__note_contexts(resolver);
		resolver__note_names(resolver);
	}
	filter__delete(filter);
	resolver__delete(resolver);
	return result;
}

static int run_script(struct invocation *run)
{
	struct source *source __cleanup(source__close) = NULL;
	struct script_request request = {};

	if (parse_options(run, &request))
		return -1;
	source = reader__open(request.input.path, &run->notes, &run->err);
	if (!source)
		return -1;
	if (request.header || request.header_only)
		header__print(&run->out, source->recording);
	if (request.header_only)
		return 0;
	source->unsorted = request.dump_unsorted;
	if (request.dump || request.dump_unsorted)
		return dump__print(&run->out, source, &run->err);
	return print_samples(run, source, &request);
}

const struct command script_command = {
	.name = "script",
	.summary = "Print a recording's samples as text",
	.usage = "[OPTIONS]",
	.examples =
		"  faultline script | stackcollapse-perf.pl | flamegraph.pl > flame.svg\n"
		"  faultline script -F comm,tid,time,ip,sym --ns\n"
		"  faultline script -F +addr,-period --comms python3\n"
		"  faultline script -F ip,brstack --show-mmap-events\n"
		"\n"
		"Fields, after hw: sw: trace: raw: or break: if they are for one kind of event:\n"
		"  comm pid tid cpu misc tod time period event flags trace addr data_src weight\n"
		"  ins_lat ip sym symoff dso srcline iregs uregs brstack brstacksym brstackoff\n"
		"  phys_addr data_page_size code_page_size context insn insnlen\n",
	.refused =
		"-a,--all-cpus -d,--debug-mode -g,--gen-script -I,--show-info -L,--Latency -l,--list "
		"-s,--script -v,--verbose --addr-range "
		"--demangle-kernel --dlarg --dlfilter --graph-function --guest-code "
		"--guestmodules --guestmount --guestvmlinux "
		"--list-dlfilters --max-blocks --per-event-dump --show-kernel-path "
		"--show-on-off-events --stitch-lbr --stop-bt --switch-off --switch-on --xed",
	.run = run_script,
};
