# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of `watch` share."""

import http.client
import os
import re

import harness


def service():
    return harness.workload("service.c", "-O1", "-g", "-pthread")


def series(text):
    """Gives the name, the labels and the value of each line of metrics."""
    return [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(.*) (\S+)$", text, re.M)]


class Watching:
    """A mix-in for a faulting.TestCase."""

    def start_watch(self, *arguments, **options):
        tool = self.stepping(harness.FAULTLINE, "watch", "--dir", "out", *arguments, **options)
        tool.address = re.search(r"http://(.*):(\d+)|$", self.logged(tool, "watching with"))
        return tool

    def logged(self, tool, words):
        while words not in (line := tool.stderr.readline()):
            self.assertTrue(line, f"it ended before it logged {words}")
        return line

    def order(self, process, letter):
        os.write(process.stdin.fileno(), letter.encode())
        self.expect(process, "done")

    def recordings(self):
        return sorted((self.dir / "out").glob("*.data"))

    def get(self, tool, path, method="GET"):
        connection = http.client.HTTPConnection(tool.address[1], int(tool.address[2]), timeout=300)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def metric(self, tool, name, **labels):
        return sum(value for found, its, value in series(self.get(tool, "/metrics")[1].decode())
                   if found == f"faultline_{name}" and labels.items() <= its.items())

    def assert_has_the_stall(self, path, **options):
        report = self.faults("-i", path, **options)
        stall = next(fault for fault in report["slowest"] if fault["function"] == "await_page")
        self.assertGreater(stall["duration_ns"], 150e6)
        self.assertEqual((stall["frames"][:2], stall["comm"], stall["cause"]),
                         (["await_page", "take_orders"], "order taker", "userfault"))
        self.assertIn("[anon]", stall["mapping"])
        return report
