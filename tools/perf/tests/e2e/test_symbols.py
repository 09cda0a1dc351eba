# SPDX-License-Identifier: GPL-2.0-only
"""Where names come from, and that a binary which has changed never gives wrong ones."""

import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import FAULTLINE, NOBODY, WORKLOADS, workload
from stacks import CHAIN, EVERY_FAULT, OPTIMIZED, SMALL_COPY, TOUCHES, StackTest, names

NO_ID = "-Wl,--build-id=none"
RENAMED = ("-Dleaf=leaf2", "-Dmiddle=middle2")
CHAIN2 = ("leaf2", "middle2", *CHAIN[2:])


def chain(*flags):
    return workload("chain.c", *OPTIMIZED, *flags)


def renamed(*flags):
    """Another build with other names. Names alone would not change the build ID."""
    return chain(*RENAMED, "-O1", *flags)


class Sources(StackTest):
    def split(self, *flags):
        program = self.install(chain(*flags))
        self.command("objcopy", "--only-keep-debug", program, "program.debug")
        self.command("strip", program)
        return program

    def test_stripped_functions_get_no_neighbours_name(self):
        self.record(self.split("-rdynamic"))
        stacks = [names(stack) for stack in self.stacks()]
        self.assertEqual(stacks.count(("[unknown]", "[unknown]", *CHAIN[2:])), TOUCHES)

    def test_debuglink(self):
        for flags in ((), (NO_ID,)):
            with self.subTest(flags):
                program = self.split(*flags)
                self.command("objcopy", "--add-gnu-debuglink=program.debug", program)
                self.record(program)
                self.assert_stack(CHAIN)
                self.command("objcopy", "--only-keep-debug", renamed(*flags), "program.debug")
                self.assertFalse({"leaf", "leaf2"} & {stack[0].name for stack in self.stacks()})

    def test_debug_file_by_build_id_under_symfs(self):
        program = self.split("-Wl,--build-id=0xabcdef0123")
        self.record(program)
        folder = self.dir / "root/usr/lib/debug/.build-id/ab"
        folder.mkdir(parents=True)
        (self.dir / "program.debug").rename(folder / "cdef0123.debug")
        stacks = [names(stack)[:4] for stack in self.stacks("--symfs", "root")]
        self.assertEqual(stacks.count(CHAIN[:4]), TOUCHES)

    def test_binary_under_symfs(self):
        program = self.install(chain())
        self.record(program)
        self.drop_cache()
        moved = self.dir / "root" / program.relative_to("/")
        moved.parent.mkdir(parents=True)
        program.rename(moved)
        self.assert_unnamed(program, "cannot be read")
        (self.dir / "root/usr").symlink_to("/usr")
        self.assert_stack(CHAIN, "--symfs", "root")

    def test_gnu_debugdata(self):
        program = self.split()
        self.command("strip", "--strip-debug", "program.debug")
        self.command("xz", "program.debug")
        self.command("objcopy", "--add-section", ".gnu_debugdata=program.debug.xz", program)
        self.record(program)
        self.assert_stack(CHAIN)

    def test_cxx_and_rust_names(self):
        mangled = ("_ZN4core3fmt5write17h0123456789abcdefE", "_RNvCs1234_7mycrate4walk",
                   "_ZN5store5ShelfIcE5stockEPc")
        self.record(chain(*(f"-D{old}={new}" for old, new in zip(CHAIN, mangled))))
        self.assert_stack(("core::fmt::write", "mycrate::walk", "store::Shelf<char>::stock",
                           *CHAIN[3:]))
        self.assert_stack((*mangled, *CHAIN[3:]), "--no-demangle")

    def test_damaged_binaries_do_no_harm(self):
        program = self.install(chain())
        self.record(program)
        self.drop_cache()
        original, generator = program.read_bytes(), random.Random(1)
        for _ in range(10):
            damaged = bytearray(original)
            for at in generator.sample([at for at, byte in enumerate(original) if byte], 20):
                damaged[at] = generator.randrange(256)
            program.write_bytes(damaged)
            self.assertTrue(self.stacks("--inline"))

    def test_path_that_has_become_a_fifo(self):
        program = self.install(chain())
        self.record(program)
        self.drop_cache()
        program.unlink()
        os.mkfifo(program)
        self.assert_unnamed(program, "cannot be read")


class Lines(StackTest):
    def check(self, program):
        self.record(program)
        stacks = [names(stack) for stack in self.stacks("--inline")]
        inlined = [stack for stack in stacks if stack[0].endswith("poke")]
        self.assertEqual(len(inlined), TOUCHES)
        self.assertRegex(" ".join(inlined[0]), r"^(store::)?poke store::Shelf<char>::fill "
                                               r"store::Shelf<char>::stock main ")
        source = (WORKLOADS / "inlines.cpp").read_text().splitlines()
        line = next(n for n, text in enumerate(source, 1) if "line of poke" in text)
        report = self.faultline("report", "--stdio", "-n", "--no-children", "-g", "none",
                                "--sort", "srcline").stdout
        self.assertRegex(report, rf" {TOUCHES} +inlines.cpp:{line}\b")

    def test_gcc(self):
        self.check(workload("inlines.cpp", *OPTIMIZED, compiler="g++"))

    def test_clang_without_aranges(self):
        program = workload("inlines.cpp", "-O2", "-g", compiler="clang++")
        self.assertNotIn(".debug_aranges", self.command("readelf", "-SW", program).stdout)
        self.check(program)

    def test_split_dwarf(self):
        self.check(workload("inlines.cpp", *OPTIMIZED, "-gsplit-dwarf", compiler="g++"))

    def test_dwarf_shared_by_dwz(self):
        built = workload("inlines.cpp", *OPTIMIZED, compiler="g++")
        program = self.install(built)
        self.command("dwz", "-m", "shared.debug", program, self.install(built, "twin"))
        self.check(program)


class Changes(StackTest):
    """Each case with and without a build ID."""

    def each(self):
        for flags in ((), (NO_ID,)):
            (self.dir / "program").unlink(missing_ok=True)
            yield flags, self.install(chain(*flags))

    def test_rewritten_afterwards(self):
        for flags, program in self.each():
            with self.subTest(flags):
                self.record(program)
                self.install(renamed(*flags))
                self.assert_stack(CHAIN)
                self.drop_cache()
                self.assert_unnamed(program, "has changed")

    def test_stripped_afterwards(self):
        program = self.install(chain())
        self.record(program)
        self.command("strip", program)
        self.assert_stack(CHAIN)

    def test_copied_back_afterwards(self):
        for flags, program in self.each():
            with self.subTest(flags):
                self.record(program)
                self.drop_cache()
                self.command("mv", self.install(program, "copy"), program)
                self.assert_stack(CHAIN)

    def test_rewritten_after_perf_recorded(self):
        for flags, program in self.each():
            with self.subTest(flags):
                self.perf_record(program, options=["-N"])
                self.assert_stack(CHAIN)
                self.install(renamed(*flags))
                self.assert_unnamed(program, "has changed")

    def test_deleted_after_perf_cached_it(self):
        program = self.install(chain())
        self.perf_record(program)
        program.unlink()
        self.assert_stack(CHAIN)

    def test_replaced_while_perf_recorded(self):
        program = self.install(chain())
        self.install(renamed(), "new")
        self.perf_record("sh", "-c", "./program; mv new program")
        self.assert_unnamed(program, "has changed")

    def test_rewritten_with_an_old_date_after_perf_recorded(self):
        program = self.install(chain(NO_ID))
        self.command("touch", "-d", "2001-01-01", self.install(renamed(NO_ID), "old"))
        self.perf_record(program)
        self.command("cp", "-p", "old", program)
        self.assert_unnamed(program, "has changed")

    def test_rewritten_before_perfs_recording_was_copied(self):
        """The file's date then tells nothing, and a pipe has none. The mapping's time does."""
        program = self.install(chain(NO_ID))
        self.perf_record(program, options=["-k", "mono"])
        self.install(renamed(NO_ID))
        self.command("touch", "perf.data")
        self.assert_unnamed(program, "has changed")
        piped = self.command("sh", "-c", f"cat perf.data | {FAULTLINE} script")
        self.assertNotIn("leaf", piped.stdout)

    def test_a_date_in_the_future_is_no_change(self):
        for flags, program in self.each():
            with self.subTest(flags):
                self.command("touch", "-d", "tomorrow", program)
                self.record(program, options=["-B"])
                self.assert_stack(CHAIN)

    def outrun(self, script, *command):
        """Runs the script while the tool is stopped."""
        tool = self.start(FAULTLINE, *command, "--", "sh", "-c", f"echo; read _; {script}; echo",
                          stdin=subprocess.PIPE)
        tool.stdout.readline()
        tool.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, tool.pid, os.WSTOPPED)
        os.write(tool.stdin.fileno(), b"\n")
        tool.stdout.readline()
        tool.send_signal(signal.SIGCONT)
        return self.finish(tool)

    def test_rewritten_before_the_recorder_saw_it(self):
        """Only the second run has names. File times may lag by a tick, hence the pause."""
        for replace in ("cp", "cp -p", "mv"):
            for flags, _ in self.each():
                with self.subTest((replace, flags)):
                    self.install(renamed(*flags), "new")
                    self.outrun(f"./program; sleep 0.03; {replace} new program; ./program",
                                "record", *EVERY_FAULT, SMALL_COPY)
                    self.assert_stack(CHAIN2)
                    self.assertIn("program has changed", self.notes)

    def test_rewritten_before_faults_saw_it(self):
        for flags, _ in self.each():
            with self.subTest(flags):
                self.install(renamed(*flags), "new")
                live = self.outrun("./program; sleep 0.03; cp new program; ./program",
                                   "faults", "-n99", "--call-graph=no", "-o", "f.data")
                for result in (live, self.faultline("faults", "-n99", "-i", "f.data")):
                    self.assertRegex(result.stdout, r"% +[89] .* leaf2 \(program\)")
                    self.assertIn("program has changed", result.stderr)

    def test_rewritten_between_two_mappings_of_one_process(self):
        self.install(chain(NO_ID, "-shared", "-fPIC"), "lib.so")
        self.install(renamed(NO_ID, "-shared", "-fPIC"), "new.so")
        recorder = self.start_recorder(workload("reloader.c"), "./lib.so", stdin=subprocess.PIPE)
        recorder.stdout.readline()
        self.wait_until_cached(self.dir / "lib.so")
        self.command("cp", "new.so", "lib.so")
        recorder.stdin.write("\n")
        self.finish(recorder)
        for stack in (CHAIN, CHAIN2):
            self.assert_stack(stack)

    def test_a_large_binary_rewritten_while_faults_has_it_open(self):
        for name, build in (("program", chain), ("new", renamed)):
            os.truncate(self.install(build(), name), 9 << 20)
        tool = self.start(FAULTLINE, "faults", "-n99", "-o", "perf.data", "sh", "-c",
                          "./program; read _; cp new program", stdin=subprocess.PIPE)
        self.wait_until_recorded("leaf")
        result = self.finish(tool)
        self.assertNotIn("leaf2", result.stdout)
        self.assertTrue(" leaf " in result.stdout or "program has changed" in result.stderr)

    def test_a_large_binary_truncated_under_the_live_unwinder(self):
        os.truncate(self.install(chain()), 9 << 20)
        tool = self.start(FAULTLINE, "faults", "-o", "perf.data", "sh", "-c",
                          "./program wait; : > program", stdin=subprocess.PIPE)
        self.wait_until_recorded("/program)")
        tool.stdin.write("\n")
        self.finish(tool)
        self.assertEqual((self.dir / "program").stat().st_size, 0)
        self.assertIn("SAMPLE events", self.faultline("report", "--stats").stdout)

    def wait_until_recorded(self, text):
        self.wait_for(lambda: text in self.faultline("script", "-i", "perf.data",
                                                     status=None).stdout)

    def wait_until_cached(self, program):
        contents = program.read_bytes()
        self.wait_for(lambda: any(
            re.fullmatch("[0-9a-f]+", path.name) and path.read_bytes() == contents
            for path in self.dir.glob(".cache/faultline/build-id/*/*")))

    def start_recorder(self, *target, **options):
        shutil.rmtree(self.dir / ".cache", ignore_errors=True)
        return self.start(FAULTLINE, "record", *EVERY_FAULT, SMALL_COPY, *target, **options)

    def test_replaced_during_the_recording(self):
        for replace in ("mv", "cp"):
            for flags, program in self.each():
                with self.subTest((replace, flags)):
                    self.install(renamed(*flags), "new")
                    recorder = self.start_recorder(
                        "sh", "-c", f"./program wait; {replace} new program; ./program",
                        stdin=subprocess.PIPE)
                    self.wait_until_cached(program)
                    recorder.stdin.write("\n")
                    self.finish(recorder)
                    self.assert_stack(CHAIN)
                    self.assert_stack(CHAIN2)

    def attach(self, process):
        """Records a program that waits for a line. The recorder's own command tells when."""
        recorder = self.start_recorder("-p", process.pid, "--", "sh", "-c", "echo; cat",
                                       stdin=subprocess.PIPE)
        self.assertEqual(recorder.stdout.readline(), "\n")
        process.stdin.write("\n")
        self.finish(process)
        self.finish(recorder)

    def start_waiting(self, *command):
        process = self.start(*command, stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "\n")
        return process

    def test_deleted_before_attaching(self):
        for flags, program in self.each():
            with self.subTest(flags):
                process = self.start_waiting(program, "wait")
                program.unlink()
                self.install(renamed(*flags))
                self.attach(process)
                self.assert_stack(CHAIN)

    def test_library_deleted_before_attaching(self):
        """What is left in memory has the exported names, and enough to unwind."""
        for flags in ((), (NO_ID,), ("-fuse-ld=lld",)):
            with self.subTest(flags):
                library = self.install(chain("-shared", "-fPIC", "-Dmain=unused", *flags), "lib.so")
                process = self.start_waiting(workload("chain_caller.c", *OPTIMIZED, library))
                library.unlink()
                self.attach(process)
                stacks = [names(stack) for stack in self.stacks()]
                self.assertEqual(stacks.count(("[unknown]", "[unknown]", *CHAIN[2:])), TOUCHES)

    def test_only_in_another_mount_namespace(self):
        """Outside it, another program has the same path."""
        self.command("mkdir", "private")
        for flags, _ in self.each():
            with self.subTest(flags):
                self.install(renamed(*flags), "private/program")
                process = self.start_waiting(
                    "unshare", "-Urm", "sh", "-c",
                    "mount -t tmpfs none private && cp program private && exec private/program w")
                self.attach(process)
                self.assert_stack(CHAIN)

    def test_cache_follows_xdg_and_is_private(self):
        self.record(chain("-Wl,--build-id=0xabcdef0123"), env={"XDG_CACHE_HOME": f"{self.dir}/x"})
        entry = self.dir / "x/faultline/build-id/ab/cdef0123"
        self.assertEqual(entry.stat().st_mode & 0o777, 0o600)
        self.assertFalse((self.dir / ".cache").exists())

    def test_root_leaves_another_users_cache_alone(self):
        if os.geteuid():
            self.skipTest("it needs root")
        self.assertIn("not cached", self.record(chain(), root=True).stderr)
        self.assertFalse((self.dir / ".cache").exists())

    def test_root_reads_nothing_that_another_user_put_in_its_cache(self):
        if os.geteuid():
            self.skipTest("it needs root")
        os.chown(self.dir, 0, 0)
        program = Path(shutil.copy(chain("-Wl,--build-id=0xabcdef0123"), self.dir))
        self.record(program, root=True)
        program.unlink()
        entry = self.dir / ".cache/faultline/build-id/ab/cdef0123"
        for theirs in (None, entry, entry.parent, self.dir / ".cache"):
            if theirs:
                os.chown(theirs, NOBODY, NOBODY)
            self.assertEqual("leaf" in self.faultline("script", root=True).stdout, not theirs)
            os.chown(theirs or entry, 0, 0)
