# SPDX-License-Identifier: GPL-2.0-only
"""DWARF stacks on the host: one small program and its expected stack for each hard case."""

import os
import shutil

from harness import workload
from stacks import CHAIN, OPTIMIZED, START, TOUCHES, StackTest, names


class Layouts(StackTest):
    def check(self, *flags, compiler="gcc"):
        self.record(workload("chain.c", *flags, compiler=compiler))
        self.assert_stack(CHAIN)

    def test_linked_by_lld(self):
        self.check(*OPTIMIZED, "-fuse-ld=lld")

    def test_not_position_independent(self):
        self.check(*OPTIMIZED, "-no-pie")

    def test_static(self):
        self.record(workload("chain.c", *OPTIMIZED, "-static"))
        self.assert_stack((*CHAIN[:-2], "__libc_start_main_impl", "_start"))

    def test_second_code_segment_behind_a_large_bss(self):
        self.check(*OPTIMIZED, "-DFAR_LEAF", "-Wl,--section-start=.far=0x10000000")

    def test_library_with_a_base(self):
        library = workload("chain.c", *OPTIMIZED, "-shared", "-fPIC", "-Dmain=unused",
                           "-Wl,-Ttext-segment=0x7000000")
        self.record(workload("chain_caller.c", *OPTIMIZED, library))
        self.assert_stack(CHAIN)

    def test_only_debug_frame(self):
        self.check(*OPTIMIZED, "-fno-asynchronous-unwind-tables")

    def test_only_debug_frame_in_a_compressed_debug_file(self):
        program = self.install(workload("chain.c", *OPTIMIZED, "-fno-asynchronous-unwind-tables"))
        self.command("objcopy", "--only-keep-debug", "--compress-debug-sections", program, "p.dbg")
        self.command("objcopy", "--strip-all", "--add-gnu-debuglink=p.dbg", program)
        self.record(program)
        self.assert_stack(CHAIN)

    def test_no_lookup_table(self):
        self.check(*OPTIMIZED, "-Wl,--no-eh-frame-hdr")

    def test_clang(self):
        self.check("-O2", "-g", compiler="clang")

    def test_frame_pointers_and_no_tables(self):
        self.check("-O0", "-fno-asynchronous-unwind-tables")

    def test_tables_that_only_libunwind_accepts(self):
        self.record(workload("odd_tables.S", "-g"))
        self.assert_stack(("leaf", "lax", "untabled", "main", *START))

    def test_recorded_by_perf(self):
        self.perf_record(workload("chain.c", *OPTIMIZED))
        self.assert_stack(CHAIN)

    def test_plt_stubs(self):
        for flags in ((), ("-fcf-protection", "-Wl,-z,ibtplt"), ("-fuse-ld=lld",),
                      ("-fcf-protection", "-Wl,-z,ibtplt,-z,now")):
            with self.subTest(flags):
                self.record(workload("plt_stub.c", *OPTIMIZED, *flags))
                self.assert_stack(("getppid@plt", "caller", "main", *START))


class Frames(StackTest):
    def run_case(self, kind, graph="dwarf,8192"):
        self.record(workload("hard_frames.c", *OPTIMIZED, "-Wl,-z,now"), kind, graph=graph)

    def report_notes(self):
        return self.faultline("report", "--stdio", "-g", "none").stderr

    def test_signal_handler(self):
        self.run_case("signal", "dwarf,20480")
        self.assert_stack(("leaf", "handler", "__restore_rt", "interrupted", "trap", "main",
                           *START))

    def test_alternate_stack_within_the_copy(self):
        self.run_case("near-altstack", "dwarf,24576")
        self.assert_stack(("leaf", "handler", "__restore_rt", "interrupted", "trap",
                           "near_alternate", "main", *START))

    def test_alternate_stack_elsewhere(self):
        self.run_case("far-altstack")
        self.assert_stack(("leaf", "handler", "__restore_rt", "interrupted", "[truncated]"))
        self.assertIn("truncated", self.report_notes())

    def test_frame_larger_than_the_copy(self):
        self.run_case("large")
        self.assert_stack(("leaf", "large", "[truncated]"))
        self.assertRegex(self.report_notes(), r"(?s)truncated.*dwarf,\d+")

    def test_large_frame_within_the_copy(self):
        self.run_case("large", "dwarf,24576")
        self.assert_stack(("leaf", "large", "main", *START))

    def test_frame_described_by_expressions(self):
        self.run_case("realigned")
        self.assert_stack(("leaf", "realigned", "main", *START))

    def test_call_at_the_end_of_a_function(self):
        self.run_case("noreturn")
        self.assert_stack(("leaf", "never_returns", "ends_with_call", "main", *START))

    def test_deep_recursion(self):
        self.run_case("deep")
        self.assert_stack(("leaf", *["recurse"] * 201, "main", *START), "--max-stack", "300")

    def test_thread(self):
        self.run_case("thread")
        stacks = [names(stack) for stack in self.stacks() if names(stack)[:1] == ("leaf",)]
        self.assertEqual([stack[:3] for stack in stacks],
                         [("leaf", "thread", "start_thread")] * TOUCHES)
        self.assertRegex(" ".join(stacks[0][3:]), r"^\w*clone3?$")

    def test_vdso(self):
        self.run_case("vdso")
        stacks = [names(stack) for stack in self.stacks() if stack[0].binary == "[vdso]"]
        self.assertGreaterEqual(len(stacks), TOUCHES)
        for stack in stacks[-TOUCHES:]:
            self.assertEqual(stack, ("__vdso_clock_gettime", "clock_gettime", "in_vdso", "main",
                                     *START))

    def test_whole_stacks_are_not_called_truncated(self):
        self.record(workload("chain.c", *OPTIMIZED), graph="dwarf,24576")
        self.assertNotIn("truncated", self.report_notes())


class Jit(StackTest):
    def run_jit(self, *options):
        result = self.record(workload("reused_jit.c", *OPTIMIZED), options=options)
        pid, address = result.stdout.split()
        return pid, int(address, 16)

    def drop_jit_copies(self):
        shutil.rmtree(self.dir / ".cache/faultline/build-id/none")

    def write_map(self, text):
        pid, address = self.run_jit()
        (self.dir / f"jit-{pid}.dump").unlink()
        self.drop_jit_copies()
        path = self.dir / f"tmp/perf-{pid}.map"
        path.parent.mkdir()
        path.write_text(text.format(address), encoding="utf-8")
        return path

    def jit_names(self, *options, **more):
        """With the test's folder as the root, where the map is. Binaries come from the cache."""
        stacks = self.stacks("--symfs", self.dir, *options, **more)
        return {stack[0].name for stack in stacks if stack[0].binary.endswith(".map")}

    def test_address_used_twice(self):
        self.run_jit("-k", "mono")
        self.assert_stack(("first", "run", "main", *START))
        self.assert_stack(("second", "run", "main", *START), count=2 * TOUCHES)
        lines = self.faultline("report", "--stdio", "-n", "--no-children", "-g", "none",
                               "--sort", "srcline").stdout
        self.assertRegex(lines, r" 8 +game.js:10")
        self.assertRegex(lines, r" 16 +game.js:20")

    def test_node(self):
        script = "function spin(n) { while (n--) Math.random(); } for (i = 40; i--;) spin(5e5)"
        self.faultline("record", "-k", "mono", "-F", "500", "--call-graph", "dwarf,16384",
                       "node", "--perf-prof", "-e", script)
        stacks = [names(stack) for stack in self.stacks() if "spin" in stack[0].name]
        self.assertGreater(sum(stack[-1] == "_start" for stack in stacks), len(stacks) / 2)

    def test_jitdump_on_another_clock(self):
        self.run_jit("-k", "realtime")
        self.assert_stack(("second", "run", "main", *START), count=3 * TOUCHES)
        self.assertIn("-k mono", self.notes)

    def test_jitdump_cut_short(self):
        pid, _ = self.run_jit("-k", "mono")
        self.drop_jit_copies()
        dump = self.dir / f"jit-{pid}.dump"
        os.truncate(dump, dump.stat().st_size - 3)
        self.jit_names()
        self.assertIn("cut short", self.notes)

    def test_map_saved_by_an_editor(self):
        self.write_map("\ufeff0x{:x}  9\tJS:*draw game.js:3 \r\n\r\nnonsense\r\n")
        self.assertEqual(self.jit_names(), {"JS:*draw game.js:3"})
        self.assertIn("START SIZE NAME", self.notes)

    def test_map_with_an_address_used_twice(self):
        self.write_map("{0:x} 9 old\n{0:x} 9 new")
        self.assertEqual(self.jit_names(), {"new"})
        self.assertIn("several names", self.notes)

    def test_map_that_is_no_plain_file(self):
        path = self.write_map("{:x} 9 planted\n")
        path.rename(self.dir / "target")
        for make in (lambda: path.symlink_to(self.dir / "target"), lambda: os.mkfifo(path)):
            make()
            self.assertEqual(self.jit_names(), {"[unknown]"})
            self.assertIn("not a regular file", self.notes)
            path.unlink()

    def test_map_of_another_user(self):
        path = self.write_map("{:x} 9 theirs\n")
        if os.geteuid():
            self.skipTest("only root can give a file away")
        os.chown(path, 12345, 12345)
        self.assertEqual(self.jit_names(), {"[unknown]"})
        self.assertIn("another user", self.notes)
        self.assertEqual(self.jit_names("--force"), {"theirs"})
