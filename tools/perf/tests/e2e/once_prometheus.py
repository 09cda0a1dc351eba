# SPDX-License-Identifier: GPL-2.0-only
"""Debian's Prometheus and Go's pprof read a watch, on loopback, with the examples that we ship."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request

import faulting
import harness
import watches

DEPLOY = harness.ROOT / "deploy"


class Fleet(watches.Watching, faulting.TestCase):
    def setUp(self):
        super().setUp()
        self.tool = self.start_watch("--listen=0", "--", watches.service())
        self.expect(self.tool, "ready")
        self.target = f"127.0.0.1:{self.tool.address[2]}"

    def start_prometheus(self):
        config = (DEPLOY / "prometheus.yml").read_text()
        (self.dir / "prometheus.yml").write_text(
            config.replace("127.0.0.1:9747", self.target).replace("15s", "1s"))
        shutil.copy(DEPLOY / "alerts.yml", self.dir)
        server = self.start("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=db",
                            "--web.listen-address=127.0.0.1:0")
        port = re.search(r"address=127.0.0.1:(\d+)", self.logged(server, "Listening on"))[1]
        self.logged(server, "ready to receive")
        return f"http://127.0.0.1:{port}/api/v1/query?"

    def test_a_query_gives_the_known_count_and_the_alert_fires(self):
        url = self.start_prometheus()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def query(text):
            with direct.open(url + urllib.parse.urlencode({"query": text})) as response:
                return [float(row["value"][1]) for row in json.load(response)["data"]["result"]]

        touches = 'sum(faultline_fault_seconds_count{cause="first-touch"})'
        self.order(self.tool, "t")
        self.wait_for(lambda: sum(query(touches)) >= 1000)
        self.order(self.tool, "s")
        self.wait_for(lambda: query('ALERTS{alertname="SlowPageFault",alertstate="firing"}'))
        before, = query(touches)
        for _ in range(5):
            self.order(self.tool, "t")
        self.order(self.tool, "s")
        self.wait_for(lambda: query('faultline_fault_seconds_count{cause="userfault"}') == [2])
        self.assertEqual(query(touches), [before + 5000])

    def test_promtool_accepts_the_metrics_and_the_rules(self):
        self.order(self.tool, "s")
        self.wait_for(lambda: self.metric(self.tool, "fault_seconds_count", cause="userfault"))
        subprocess.run(["promtool", "check", "metrics"], input=self.get(self.tool, "/metrics")[1],
                       check=True)
        subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus.yml"], check=True,
                       stdout=subprocess.DEVNULL)

    def test_gos_pprof_names_the_faulting_function(self):
        self.start("sh", "-c", "while printf t; do sleep 0.1; done", stdout=self.tool.stdin)
        top = self.command("go", "tool", "pprof", "-top", "-nodecount=1",
                           f"http://{self.target}/debug/pprof/faults?seconds=2").stdout
        self.assertRegex(top, r"% +touch_pages\n")
