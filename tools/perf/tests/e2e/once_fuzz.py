# SPDX-License-Identifier: GPL-2.0-only
"""The fuzz targets on their seeds, with sanitizers but without libFuzzer."""

import re

import harness
import seeds


class Seeds(harness.TestCase):
    def replay(self, target):
        paths = seeds.fill(self.dir, seeds.SEEDS[target]())
        result = self.command(harness.ROOT / "build/sanitize/replay", f"--target={target}", *paths,
                              root=True)
        self.assertEqual(re.findall(r"^replayed (.*)", result.stderr, re.M), paths)
        return result

    def test_the_small_parsers(self):
        for target in seeds.SEEDS.keys() - {"perf_data"}:
            with self.subTest(target):
                self.replay(target)

    def test_recordings_get_as_far_as_names_fields_and_causes(self):
        result = self.replay("perf_data")
        for text in ("touch+0x4 (/bin/story)", "n=5 name=ab", "udp_rcv", "userfault"):
            self.assertIn(text, result.stdout)
        count, notes = seeds.recordings.COMMANDS, re.split(r"replayed .*", result.stderr)[:-1]
        worked = {number % count for number, said in enumerate(notes) if "failed: " not in said}
        self.assertEqual(worked, set(range(count)))

    def test_make_fuzz_knows_every_target(self):
        listed = re.findall(r"^\t\[(\w+)\]=", (harness.ROOT / "scripts/fuzz").read_text(), re.M)
        self.assertEqual(set(listed), set(seeds.SEEDS))
