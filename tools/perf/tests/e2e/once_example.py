# SPDX-License-Identifier: GPL-2.0-only
"""The worked example in Documentation/ does what its page says, on a tenth of its rows."""

import shutil

import harness


class Sqlite(harness.TestCase):
    def test_the_covering_index_saves_most_faults_in_the_database(self):
        script = shutil.copy(harness.ROOT / "Documentation/using/sqlite-example.sh", self.dir)
        text = self.command(script, ".", 40000, env={"FAULTLINE": str(harness.FAULTLINE)}).stdout
        self.assertEqual(text.count("\n800|2000400\n"), 2, text)
        self.assertIn("sqlite3BtreeTableMoveto", (self.dir / "before.html").read_text())
        rows = self.faultline("diff", "-t,", "-s", "mapping", "before.data", "after.data").stdout
        before, after = next(row.split(",")[3:5] for row in rows.splitlines()
                             if row.endswith("/orders.db"))
        self.assertGreater(int(before), 2 * int(after))
