# SPDX-License-Identifier: GPL-2.0-only
"""Names and stacks of code that is generated, moved, stripped, or run in a container."""

import contextlib
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import faulting
import harness
from harness import WORKLOADS, workload
from stacks import CHAIN, EVERY_FAULT, OPTIMIZED, START, TOUCHES, StackTest, names

SCRIPTED = ("leaf", "script", "main", *START)
IN_TIME_NAMESPACE = ("unshare", "-Ur", "--time", "--fork")


def managed():
    return workload("managed.c")


def odd_stacks():
    return workload("odd_stacks.c", *OPTIMIZED, "-fno-toplevel-reorder")


class Attaching(StackTest):
    def await_attachment(self, tool, pid):
        """A container must not end before the tool has had the CPU to open its /tmp."""
        def holds_tmp():
            with contextlib.suppress(FileNotFoundError):
                return any(fd.samefile(tmp) for fd in Path(f"/proc/{tool.pid}/fd").iterdir())

        tmp = Path(f"/proc/{pid}/root/tmp")
        self.assertEqual(tool.stdout.readline(), "watching\n")
        self.wait_for(lambda: tmp.samefile("/tmp") or holds_tmp())

    def attach(self, pid, service, graph="dwarf,1024"):
        """Records one round of the service's work, and then lets the service end."""
        tool = self.start(harness.FAULTLINE, "record", *EVERY_FAULT, graph, "-p", pid, "--",
                          "sh", "-c", "echo watching; read line", stdin=subprocess.PIPE)
        self.await_attachment(tool, pid)
        service.communicate("\n")
        self.assertEqual(service.returncode, 0)
        tool.stdin.write("\n")
        self.finish(tool, status=None)


class Jit(Attaching, faulting.TestCase):
    def record_mapped(self, mode, **options):
        """The perf map is gone afterwards, so names can come only from the recorder's copy."""
        os.unlink(self.record(managed(), mode, **options).stdout.strip())

    def test_the_rules_in_a_jitdump_lead_through_code_without_a_frame_pointer(self):
        for mode in ("rules", "crooked"):
            for graph in ("dwarf,1024", "live"):
                with self.subTest(mode=mode, graph=graph):
                    self.record(managed(), mode, graph=graph)
                    self.assert_stack(SCRIPTED)

    def test_a_jitdump_is_kept_with_the_recording(self):
        self.record(managed(), "rules")
        next(self.dir.glob("jit-*.dump")).unlink()
        self.assert_stack(SCRIPTED)

    def test_code_in_a_memfd(self):
        for graph in ("dwarf,1024", "live"):
            with self.subTest(graph):
                self.record_mapped("memfd", graph=graph)
                self.assert_stack(SCRIPTED)

    def test_code_in_a_memfd_that_perf_recorded(self):
        self.addCleanup(os.unlink, self.perf_record(managed(), "memfd").stdout.strip())
        self.assert_stack(SCRIPTED)

    def test_a_program_that_runs_from_a_memfd_is_not_taken_for_jit_code(self):
        script = ("import os, sys; fd = os.memfd_create('p', 0); "
                  "os.write(fd, open(sys.argv[1], 'rb').read()); "
                  "os.execve(fd, ['p', 'waiting'], {})")
        service = self.start("python3", "-c", script, odd_stacks(), stdin=subprocess.PIPE)
        self.assertEqual(service.stdout.readline(), "ready\n")
        self.attach(service.pid, service)
        self.assert_stack(("leaf", "task", "main", *START))

    def start_container(self):
        program = self.install(managed())
        outer = self.start("unshare", "-Urmp", "--fork", "--kill-child", "sh", "-c",
                           "mount -t tmpfs none /tmp && exec ./program service",
                           stdin=subprocess.PIPE)
        self.assertEqual(outer.stdout.readline(), "/tmp/perf-1.map\n", program)
        return Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip(), outer

    def test_a_map_in_a_container_outlasts_it(self):
        self.attach(*self.start_container())
        self.assert_stack(SCRIPTED)

    def test_faults_names_the_managed_caller_in_a_container(self):
        pid, outer = self.start_container()
        tool = self.start(harness.FAULTLINE, "faults", "--json=out.json", "-p", pid, "--", "sh",
                          "-c", "echo watching; read line", stdin=subprocess.PIPE)
        self.await_attachment(tool, pid)
        outer.communicate("\n")
        tool.stdin.write("\n")
        report = self.results(self.finish(tool, status=None))
        self.assertRegex(report["text"], rf" {TOUCHES}  leaf < script\n")

    def test_files_from_perf_inject(self):
        self.perf_record(managed(), "rules", options=("-k", "mono"))
        self.perf("inject", "--jit", "-i", "perf.data", "-o", "injected.data")
        stacks = self.stacks("-i", "injected.data")
        callers = Counter((stack[1].name, Path(stack[1].binary).name.split("-")[0])
                          for stack in stacks if stack[0].name == "leaf")
        self.assertEqual(callers, {("script", "jitted"): TOUCHES}, self.notes)

    def test_a_jitdump_from_a_process_whose_clock_is_ahead(self):
        self.command(*IN_TIME_NAMESPACE, "--monotonic=86400", harness.FAULTLINE, "record",
                     *EVERY_FAULT, "dwarf,1024", managed(), "rules")
        self.assert_stack(SCRIPTED)

    def test_a_note_says_what_would_name_the_code(self):
        self.record(managed(), "silent")
        self.stacks()
        self.assertIn("Code in anonymous memory has no names. Have its compiler write", self.notes)

    def test_the_note_for_dotnet(self):
        library = self.dir / "libcoreclr.so"
        shutil.copy(workload("namesake.c", "-shared", "-fPIC"), library)
        self.record("env", f"LD_PRELOAD={library}", managed(), "silent")
        self.stacks()
        self.assertIn(".NET code has no names. Start it with DOTNET_PerfMapEnabled=1", self.notes)


class Native(Attaching):
    def test_a_fibers_stack_is_whole(self):
        for graph in ("dwarf,1024", "live"):
            with self.subTest(graph):
                self.record(odd_stacks(), "fiber", graph=graph)
                self.assert_stack(("leaf", "task", "__start_context"))

    def test_a_leaf_without_a_table(self):
        self.record(odd_stacks(), "bare")
        self.assert_stack(("bare_leaf", "main", *START))

    def test_musls_memset(self):
        source = self.dir / "clear.c"
        source.write_text("#include <string.h>\nchar big[1 << 20];\n"
                          "int main(void) { memset(big, 1, sizeof(big)); return big[5] - 1; }")
        self.command("musl-gcc", "-O2", "-fno-builtin", "-o", "clear", source)
        self.record("./clear")
        callers = Counter(names(stack)[1] for stack in self.stacks() if stack[0].name == "memset")
        self.assertGreaterEqual(callers["main"], 255, callers)

    def test_code_that_was_moved_to_anonymous_memory(self):
        for graph in ("dwarf,1024", "live"):
            with self.subTest(graph):
                self.record(odd_stacks(), "moved", graph=graph)
                self.assert_stack(("leaf", "task", "main", *START))

    def test_code_that_was_moved_before_attaching(self):
        service = self.start(odd_stacks(), "waiting", stdin=subprocess.PIPE)
        self.assertEqual(service.stdout.readline(), "ready\n")
        self.attach(service.pid, service)
        self.assert_stack(("leaf", "task", "main", *START))

    def test_a_fresh_binary_in_a_time_namespace(self):
        built = workload("chain.c", *OPTIMIZED, "-Wl,--build-id=none")
        for offset in ("86400", "-60"):
            with self.subTest(offset):
                program = self.install(built, f"program{offset}")
                self.command(*IN_TIME_NAMESPACE, f"--monotonic={offset}", harness.FAULTLINE,
                             "record", *EVERY_FAULT, "live", program, env={"XDG_CACHE_HOME": ""})
                self.assert_stack(CHAIN)

    def test_debug_sections_that_zstd_compressed(self):
        def lines(method):
            self.record(workload("odd_stacks.c", *OPTIMIZED,
                                 f"-Wl,--compress-debug-sections={method}"), "moved")
            text = self.faultline("script", "-F", "ip,sym,srcline", "--hide-call-graph").stdout
            return re.findall(r" leaf\n +(\S+)", text)

        self.assertEqual(len(lines("zstd")), TOUCHES)
        self.assertEqual(lines("zstd"), lines("none"))
        self.assertRegex(lines("zstd")[0], r"^odd_stacks.c:\d+$")

    def test_the_note_for_a_stripped_package_names_its_debug_package(self):
        self.faultline("record", "-e", "cpu-clock:u", "--", "sh", "-c",
                       "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done")
        notes = self.faultline("report", "--stdio").stderr
        self.assertIn("dash is stripped. Install dash-dbgsym, or give --debuginfod.", notes)


class Go(StackTest):
    STORE = 1 + (WORKLOADS / "rows.go").read_text().partition("// the store")[0].count("\n")

    def check(self, *flags, cgo="0"):
        shutil.copy(WORKLOADS / "rows.go", self.dir)
        self.command("go", "build", *flags, "-o", "rows", "rows.go",
                     env={"CGO_ENABLED": cgo, "GOPROXY": "off"})
        self.assertNotIn(" .symtab", self.command("readelf", "-S", "rows").stdout)
        self.record("./rows")
        self.assert_stack(("main.touchRows", "main.main", "runtime.main", "runtime.goexit"),
                          count=64)
        lines = self.faultline("report", "--stdio", "-n", "--no-children", "-g", "none",
                               "--sort", "srcline").stdout
        self.assertRegex(lines, rf" 64 +rows.go:{self.STORE}\b")

    def test_stripped(self):
        self.check("-ldflags=-s -w")

    def test_stripped_and_position_independent(self):
        self.check("-buildmode=pie", "-ldflags=-s -w")

    def test_stripped_by_an_external_linker(self):
        self.check("-buildmode=pie", "-ldflags=-s -w -linkmode=external", cgo="1")
