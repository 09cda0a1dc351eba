# SPDX-License-Identifier: GPL-2.0-only
"""Each known trouble gets its finding without privilege, and following the advice cures it."""

import re
import shutil
import unittest
from pathlib import Path

import harness
import stalling
import stories

THP = Path("/sys/kernel/mm/transparent_hugepage/enabled")
HUGE_PAGES = THP.read_text() if THP.exists() else "[never]"
JEMALLOC = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2"

needs_huge_pages = unittest.skipIf("[never]" in HUGE_PAGES, "the host has no huge pages")
needs_small_pages = unittest.skipIf("[always]" in HUGE_PAGES, "malloc() gets huge pages here")


def causes(report):
    return {row["name"]: row["faults"] for row in report["by_cause"]}


class NewMemory(stalling.TestCase):
    @needs_huge_pages
    def test_growth(self):
        finding = self.diagnose_and_cure("grow", "growth", "`madvise(MADV_HUGEPAGE)`")
        self.assertEqual((finding["function"], finding["inferred"]), ("write_pages", True))
        self.assertRegex(finding["evidence"], r"8,2\d\d faults for 32.\dM")

    @needs_huge_pages
    @needs_small_pages
    def test_growth_through_malloc_names_its_setting(self):
        finding = self.diagnose("grow_by_malloc", "growth", "glibc.malloc.hugetlb")
        self.assert_cured(finding,
                          self.stall("grow_by_malloc", env=stalling.settings(finding["advice"])))

    def test_the_allocator_is_known_although_its_fault_has_no_stack(self):
        story = stories.Story(stories.PAGE_FAULTS, stories.MINOR, stories.MAJOR)
        python, executed, context_switch = 0x1000000, 1 << 13, 26
        for event in story.events:
            event.flags += (context_switch,)
        story.records[0] = story.stamped(3, story.pack("II", 7, 7) + b"python3\0", misc=executed)
        story.records.append(story.mapping(python, "/nowhere/python3", 5))
        for page in range(2000):
            for event in stories.PAGE_FAULTS, stories.MINOR:
                story.time += 10 * stories.US
                story.add_at(event, stories.CODE if page else python,
                             [stories.CODE] if page else [], stories.MEMORY + page * stories.PAGE)
        report = self.faults("-i", story.save(self.dir / "story.data"))
        self.leading(report, "growth", "PYTHONMALLOC")

    def test_a_crowd_of_small_processes_is_blamed_only_for_its_own_faults(self):
        crowd = f"for i in $(seq 12); do SCALE=32 {stalling.program()} grow; done"
        for script, is_blamed in (crowd, True), (f"{crowd}; {stalling.program()} grow", False):
            report = self.faults("--call-graph=no", "--", "sh", "-c", script)
            growth = next(row for row in report["findings"] if row["id"] == "growth")
            self.assertEqual("start fewer" in growth["advice"], is_blamed, report["text"])

    @needs_small_pages
    def test_a_buffer_that_realloc_moves_is_growth_in_known_memory(self):
        finding = self.diagnose("grow_by_realloc", "growth")
        self.assertGreater(finding["faults"], 0.95 * finding["report_faults"])
        self.assertNotIn("unknown", [row["kind"] for row in finding["report"]["by_mapping"]
                                     if row["faults"] > 10])

    def test_memory_that_moved_over_a_file_is_not_that_file(self):
        self.make_data()
        report = self.diagnose("move_over_file", "growth")["report"]
        self.assertNotIn(stalling.DATA, report["text"])
        self.assertGreaterEqual(causes(report)["first-touch"], 8192)

    def test_refault_at_the_same_addresses(self):
        finding = self.diagnose_and_cure("give_back", "refault", "MADV_FREE")
        self.assertIn("7,680 faults on 512 pages", finding["evidence"])

    def test_refaults_are_not_growth_because_other_memory_is_held(self):
        for scenario in "give_back_beside_populated", "give_back_beside_growth":
            self.assertEqual(stalling.faults_of(self.stall(scenario), "refault"), 15 * 512)

    def test_one_return_to_an_address_is_unknown_beside_memory_that_came_unseen(self):
        report = self.stall("give_back_once_beside_populated")
        self.assertLess(stalling.faults_of(report, "growth"), 8192 + 200, report["text"])

    def test_refault_at_ever_new_addresses(self):
        finding = self.diagnose("give_back_and_move_on", "refault")
        self.assertIn("beyond the most that the program held", finding["evidence"])

    @needs_small_pages
    def test_refault_through_malloc_names_its_settings(self):
        for scenario in "trim_heap", "free_large_blocks":
            finding = self.diagnose(scenario, "refault", "MALLOC_TRIM_THRESHOLD_")
            self.assert_cured(finding,
                              self.stall(scenario, env=stalling.settings(finding["advice"])))

    @needs_small_pages
    def test_refault_through_jemalloc_names_its_settings(self):
        command = ("--", "env", f"LD_PRELOAD={JEMALLOC}", stalling.program(), "free_large_blocks")
        report = self.faults(*command)
        finding = {**self.leading(report, "refault", "MALLOC_CONF"),
                   "report_faults": report["faults"]}
        self.assert_cured(finding, self.faults(*command, env=stalling.settings(finding["advice"])))

    @needs_small_pages
    def test_refault_through_python_names_its_settings(self):
        command = ("--", "python3", "-c", "for _ in range(20): [i + 0.5 for i in range(300000)]")
        report = self.faults(*command)
        finding = {**self.leading(report, "refault", "MALLOC_"), "report_faults": report["faults"]}
        self.assert_cured(finding, self.faults(*command, env=stalling.settings(finding["advice"])))

    def test_zero_page(self):
        finding = self.diagnose_and_cure("read_first", "zero-page", "MADV_POPULATE_WRITE")
        self.assertNotIn("fork", finding["advice"])
        self.assertIn(finding["faults"], range(2 * 8192, 2 * 8192 + 50))

    @needs_huge_pages
    def test_memory_that_is_only_read_was_not_given_back(self):
        finding = self.diagnose_and_cure("only_read", "zero-page", "MADV_HUGEPAGE")
        self.assertEqual(stalling.faults_of(finding["report"], "refault"), 0)

    @needs_huge_pages
    def test_huge_pages_that_are_hardly_used(self):
        self.diagnose("touch_sparsely", "huge-page", "MADV_NOHUGEPAGE")
        self.assertEqual(stalling.faults_of(self.stall("touch_sparsely", "cured"), "huge-page"), 0)


class Forks(stalling.TestCase):
    def test_children_that_write(self):
        self.diagnose_and_cure("write_in_children", "fork-copy", "Keep the children")

    def test_snapshots_are_not_told_to_spawn(self):
        finding = self.diagnose_and_cure("take_snapshots", "fork-copy", "MADV_DONTFORK")
        self.assertNotIn("posix_spawn", finding["advice"])
        self.assertIn("in the parent, after 16 forks", finding["evidence"])

    def test_commands_are(self):
        self.diagnose_and_cure("run_commands", "fork-copy", "posix_spawn()")

    def test_a_shared_segment_is_one_row(self):
        report = self.diagnose_and_cure("share_with_workers", "shared-memory", "Keep the")["report"]
        rows = [row for row in report["by_mapping"] if row["kind"] == "shared"]
        self.assertEqual([row["faults"] for row in rows], [16 * 1024])
        self.assertRegex(rows[0]["name"], r"^\[anon shared\] 0x\w+ 4M$")
        self.assertEqual(sum(row["faults"] >= 1024 for row in report["by_process"]), 16)
        self.assertEqual(sum(row["total_ns"] for row in report["by_process"]), report["total_ns"])
        self.assertIn("PROCESS (5 of 17)", report["text"])


class Files(stalling.TestCase):
    def test_a_memfd(self):
        self.diagnose("fill_memfd", "shared-memory", "MFD_HUGETLB")

    def test_cold_reads_are_cured_by_the_command(self):
        for scenario in "read_file", "read_file_at_random":
            self.make_data(cold=True)
            finding = self.diagnose(scenario, "cold-read", "cat ")
            self.assertGreater(finding["total_ns"], 0.9 * sum(
                row["total_ns"] for row in finding["report"]["findings"]
                if row["id"] not in stalling.OF_THE_MACHINE))
            self.make_data(cold=True)
            self.command("sh", "-c", stalling.commands(finding["advice"])[0])
            self.assertEqual(stalling.faults_of(self.stall(scenario), "cold-read"), 0)

    def test_cold_reads_are_cured_by_the_call(self):
        self.make_data(cold=True)
        finding = self.diagnose("read_file_at_random", "cold-read", "MADV_POPULATE_READ")
        self.make_data(cold=True)
        self.assert_cured(finding, self.stall("read_file_at_random", "cured"))

    def test_a_cached_file_that_is_mapped_again(self):
        self.make_data()
        self.diagnose_and_cure("map_again", "map-cached", "keep the mapping")

    def test_a_private_copy_of_a_file(self):
        self.make_data()
        report = self.diagnose("copy_file", "growth", "such a file")["report"]
        self.assert_function(report, "write_pages", 8192, "copy-on-write")

    def test_writeback(self):
        self.make_data()
        self.diagnose_and_cure("flush_often", "writeback", "msync()")


class Waits(stalling.TestCase):
    def test_lock(self):
        """The threads need not meet on a busy machine, but every sleep must then be the lock's."""
        report = self.stall("contend")
        waits = {row["name"]: row["total_ns"] for row in report["by_wait"]}
        slept = [fault for fault in report["slowest"] if fault["function"] == "write_pages"]
        self.assertGreater(waits["lock"], 0.9 * sum(fault["blocked_ns"] for fault in slept))
        finding, = (row for row in report["findings"] if row["id"] == "lock")
        self.assertRegex(finding["evidence"], r"such as stalling/\d+ changed them")
        self.assertLess(stalling.faults_of(self.stall("contend", "cured"), "lock"), 5)

    def test_userfault(self):
        finding = self.diagnose_and_cure("await_handler", "userfault", "many pages")
        # A fault that is preempted for long may find its answer waiting, and never sleep.
        self.assertIn(finding["faults"], range(50, 101))
        self.assertEqual(finding["report"]["by_wait"][0]["name"], "userfault")


class WholeRuns(stalling.TestCase):
    def test_populating_is_not_told_to_populate(self):
        report = self.stall("populate")
        self.assertEqual(self.leading(report, "incomplete")["faults"], report["invisible"])
        self.assertEqual(report["text"].count("Finding:"), 1)

    def test_signals_leave_a_run_incomplete(self):
        report = self.stall("trap_writes", options=["--source=software"])
        finding = self.leading(report, "incomplete")
        self.assertIn("1,568 began but never ended", finding["evidence"])

    def test_a_trivial_cost_gets_no_advice(self):
        """The program's own faults are left out, as one of those can be preempted for long."""
        sleeper = self.start("sh", "-c", "echo ready=1; exec cat", stdin=-1)
        self.expect(sleeper, "ready")
        self.wait_for(lambda: Path(f"/proc/{sleeper.pid}/stat").read_text().split()[1:3]
                      == ["(cat)", "S"])
        report = self.faults("-p", sleeper.pid, "--", "true")
        self.assertEqual([row["id"] for row in report["findings"]], ["negligible"])
        self.assertIn("nothing needs to change", report["advice"])

    def test_only_a_page_that_faulted_before_is_sure_to_be_read_again(self):
        for last_page, thrashing in (17, 0), (16, 1):
            story = stories.Story(stories.PAGE_FAULTS, stories.MINOR, stories.MAJOR)
            # Code that is in no binary may have been reading.
            story.base = 0
            for page, end in (0, stories.MAJOR), (16, stories.MINOR), (last_page, stories.MAJOR):
                for event in stories.PAGE_FAULTS, end:
                    story.time += stories.MS
                    story.add(event, "main", address=stories.FILE + page * stories.PAGE)
            report = self.faults("-i", story.save(self.dir / "story.data"))
            self.assertEqual(stalling.faults_of(report, "thrashing"), thrashing)

    def test_a_recording_has_what_the_recorder_learnt(self):
        for scenario in "await_handler", "give_back_and_move_on":
            live = self.stall(scenario, options=["-o", "f.data"])
            self.assertEqual(self.faults("-i", "f.data")["findings"], live["findings"])

    def test_the_first_release_gets_findings(self):
        for name in "faults.data", "software.data":
            shutil.copy(harness.TESTS / "releases/0.1" / name, self.dir)
        self.assertFalse(self.leading(self.faults("-i", "faults.data"), "userfault")["inferred"])
        inferred = {row["id"] for row in self.faults("-i", "software.data")["findings"]
                    if row["inferred"]}
        self.assertEqual(inferred, {"growth", "map-cached", "zero-page"})


class Stacks(stalling.TestCase):
    def test_a_row_reaches_the_programs_own_frames(self):
        """The dynamic linker's frames alone would fill the row's two lines."""
        text = self.faults("-n999", "--", "python3", "-c", "import ssl")["text"]
        rows = re.split(r"\n(?= *\d)", text.partition("CALL STACK")[2].partition("\n\n")[0])
        loading = [" ".join(row.split()) for row in rows if "_dl_relocate_object" in row
                   and "dl_main" not in row]
        self.assertTrue(loading)
        for row in loading:
            self.assertRegex(row, r"< \.\.\. < dlopen\S* < \S+ < \S+")
