# SPDX-License-Identifier: GPL-2.0-only
"""Names for a recording that is read somewhere else: archives, debuginfod, and perf's folders."""

import os
import shutil
import socket

import faulting
import harness
from harness import workload
from stacks import CHAIN, EVERY_FAULT, OPTIMIZED, SMALL_COPY, StackTest

VIEWS = (("report", "--stdio", "--sort", "dso,sym,srcline"), ("script", "-F", "ip,sym,dso,addr"),
         ("export", "--format", "folded"))


def chain(*flags):
    return workload("chain.c", *OPTIMIZED, *flags)


class Splitting(StackTest):
    def install_split(self, folder="."):
        """Leaves a stripped program, and its debug file in the folder."""
        program = self.install(chain())
        self.command("objcopy", "--only-keep-debug", "--compress-debug-sections", program,
                     f"{folder}/program.debug")
        self.command("objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/program.debug",
                     program)
        return program


class Archives(Splitting, faulting.TestCase):
    def views(self, path, views=VIEWS, **options):
        return [self.faultline(*view, "-i", path, **options).stdout for view in views]

    def elsewhere(self, archive, views=VIEWS):
        """Nothing is left of the recording's folder, and --symfs hides the system's files too."""
        for path in self.dir.iterdir():
            if path.name != archive:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        (self.dir / "empty").mkdir()
        return self.views(archive, [(*view, "--symfs", "empty") for view in views])

    def assert_travels(self, recording="perf.data", views=VIEWS):
        before = self.views(recording, views)
        self.assertIn("leaf", before[0])
        self.faultline("archive", recording)
        self.assertEqual(self.elsewhere(f"{recording}.archive", views), before)

    def test_a_stripped_program_with_its_debug_file(self):
        self.record(self.install_split(), options=("-d",))
        self.assertIn("chain.c:", self.views("perf.data")[0])
        self.assert_travels()

    def test_a_program_without_a_build_id_that_perf_recorded(self):
        self.perf_record(self.install(chain("-Wl,--build-id=none")), options=("-d", "-N"))
        self.assert_travels()

    def test_jit_code(self):
        self.record(self.install(workload("managed.c")), "rules", options=("-d",))
        self.assertIn(";script;leaf ", self.views("perf.data")[2])
        self.assert_travels()

    def test_a_recording_in_pipe_mode(self):
        self.command("sh", "-c", '"$@" >perf.data', "sh", harness.FAULTLINE, "record", "-d", "-o",
                     "-", *EVERY_FAULT, SMALL_COPY, self.install(chain()))
        self.assert_travels()

    def test_timed_faults(self):
        self.faults("-o", "perf.data", "--", self.install(chain()))
        self.assert_travels(views=(("faults", "-n99"), ("faults", "--json=-")))

    def test_a_folder_from_perf(self):
        self.perf_record(self.install(chain()), options=("--threads", "-d"))
        self.assert_travels()

    def test_the_kernels_names(self):
        if os.geteuid():
            self.skipTest("only root sees the kernel's addresses")
        self.faultline("record", "-N", "-g", "-e", "context-switches", "-c1", "sleep", "0.01",
                       root=True)
        view = [("script", "-F", "ip,sym,dso")]
        before = self.views("perf.data", view, root=True)
        self.assertIn("do_nanosleep", before[0])
        self.faultline("archive", "-o", "kernel.archive", root=True)
        self.assertEqual((self.dir / "kernel.archive").stat().st_mode & 0o077, 0)
        (self.dir / "kernel.archive").chmod(0o644)
        self.assertEqual(self.views("kernel.archive", view), before)

    def test_an_archive_of_an_archive_is_the_same(self):
        self.record(self.install_split())
        self.faultline("archive", "-o", "first")
        self.faultline("archive", "-i", "first", "-o", "second")
        self.assertEqual((self.dir / "first").read_bytes(), (self.dir / "second").read_bytes())

    def test_perf_reads_the_recording_in_it(self):
        self.record(chain())
        self.faultline("archive")
        texts = [self.perf("script", "-F", "ip", "-i", path).stdout
                 for path in ("perf.data", "perf.data.archive")]
        self.assertEqual(texts[0], texts[1])

    def test_the_recording_is_not_overwritten(self):
        self.record(chain())
        before = (self.dir / "perf.data").read_bytes()
        self.assertIn("is the recording itself",
                      self.faultline("archive", "-o", "./perf.data", status=2).stderr)
        self.assertEqual((self.dir / "perf.data").read_bytes(), before)

    def test_a_damaged_list_is_refused(self):
        self.record(chain())
        self.faultline("archive", "-o", "damaged")
        data = (self.dir / "damaged").read_bytes()
        (self.dir / "damaged").write_bytes(data[:-16] + b"\xff" * 8 + data[-8:])
        self.assertIn("list of files is damaged",
                      self.faultline("report", "-i", "damaged", status=1).stderr)


class Folders(StackTest):
    def test_the_samples_are_perfs_and_in_order(self):
        both = f"taskset -c 0 {chain()} & taskset -c {max(os.sched_getaffinity(0))} {chain()}; wait"
        for options in ((), ("-z",)):
            self.perf_record("sh", "-c", both, options=("--threads", *options))
            theirs = self.perf("script", "-F", "tid,time", "--ns").stdout
            for path in ("perf.data", "perf.data/", "perf.data/data"):
                ours = self.faultline("script", "-F", "tid,time", "--ns", "-i", path).stdout
                self.assertEqual(sorted(ours.splitlines()), sorted(theirs.splitlines()))
                times = [float(line.split()[1][:-1]) for line in ours.splitlines()]
                self.assertEqual(times, sorted(times))
            self.assert_stack(CHAIN, count=16)
            shutil.rmtree(self.dir / "perf.data")

    def test_the_description_without_its_parts_is_refused(self):
        self.perf_record(chain(), options=("--threads",))
        shutil.copy(self.dir / "perf.data/data", self.dir / "alone")
        (self.dir / "alone").chmod(0o644)
        self.assertIn("data.0 cannot be opened",
                      self.faultline("report", "-i", "alone", status=1).stderr)


class Debuginfod(Splitting):
    @staticmethod
    def listen():
        return socket.create_server(("127.0.0.1", 0))

    def serve(self, folder):
        """The server cannot choose an address, so it gets a network that has only loopback."""
        (self.dir / "serve").write_text(f"""
            python3 -c 'import fcntl, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))'
            debuginfod -F -d :memory: -p 8002 {folder} 2>server.log &
            trap 'kill $!' EXIT
            until python3 -c '
import re, urllib.request
text = urllib.request.urlopen("http://127.0.0.1:8002/metrics").read().decode()
assert re.search(r"scanned_files_total.* 2$", text, re.M)' 2>/dev/null; do
                kill -0 $! || exit 1
                sleep 0.1
            done
            "$@"
        """)

    def served(self, *arguments, **env):
        return self.command("unshare", "-Urn", "sh", "serve", harness.FAULTLINE, *arguments,
                            env=env)

    def test_a_server_gives_the_debug_file_and_the_program(self):
        self.command("mkdir", "served")
        program = self.install_split("served")
        self.record(program, options=("-N",))
        self.command("mv", program, "served")
        self.serve("served")
        for flag, env in (("--debuginfod=http://127.0.0.1:8002", {}),
                          ("--debuginfod", {"DEBUGINFOD_URLS": "http://127.0.0.1:8002"})):
            result = self.served("script", flag, "-F", "ip,sym,srcline", "--no-inline", **env)
            self.assertRegex(result.stdout, r"leaf\n +chain.c:\d+\n.* middle\n", result.stderr)
            self.drop_cache()

    def test_nothing_is_asked_without_the_flag(self):
        program = self.install_split()
        (self.dir / "program.debug").unlink()
        self.record(program)
        with self.listen() as server:
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
            for view in (*VIEWS[::2], ("archive",)):
                self.faultline(*view, env=env)
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)

    def test_a_server_that_is_down_is_named(self):
        program = self.install_split()
        (self.dir / "program.debug").unlink()
        self.record(program)
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}"
            self.stacks(f"--debuginfod={url}", env={"DEBUGINFOD_RETRY_LIMIT": "0"})
        self.assertIn(f"cannot fetch from {url}: Connection refused", self.notes)

    def test_the_flag_needs_a_server(self):
        self.assertIn("no server to ask", self.faultline("report", "--debuginfod", status=2).stderr)
