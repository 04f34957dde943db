"""Metrics, scraped through the textfile collector of a real node exporter on loopback."""

import collections
import http.client
import json
import re
import subprocess

from pipeline import RECIPES, PipelineTest
from support.harness import HANG_SECONDS, PROGRAM, RFD_ID, RFD_VM, fixture, run


def samples(text, metric):
    """Each sample of METRIC, as its labels and its value."""
    found = []
    for labels, value in re.findall(rf"^{metric}\{{(.*)\}} (\S+)$", text, re.MULTILINE):
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
        found.append(({name: json.loads(quoted) for name, quoted in pairs}, float(value)))
    return found


class Prometheus(PipelineTest):
    def setUp(self):
        self.folder = self.temp_dir()
        exporter = subprocess.Popen(
            [self.tool("prometheus-node-exporter"), "--web.listen-address=127.0.0.1:0",
             "--collector.disable-defaults", "--collector.textfile",
             f"--collector.textfile.directory={self.folder}"], stderr=subprocess.PIPE, text=True)
        self.addCleanup(exporter.communicate)
        self.addCleanup(exporter.kill)
        for line in exporter.stderr:
            if listening := re.search(r"Listening on.*127\.0\.0\.1:(\d+)", line):
                self.port = int(listening[1])
                return
        self.fail("the node exporter did not start")

    def publish(self, root):
        return run([RECIPES / "publish", self.folder / "pciwho.prom",
                    PROGRAM, "--format", "prometheus", "--root", root]).status

    def scrape(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=HANG_SECONDS)
        self.addCleanup(connection.close)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        self.assertIn("\nnode_textfile_scrape_error 0\n", text)
        return text

    def test_each_device_has_an_info_sample(self):
        self.assertEqual(self.publish(fixture("demo")), 0)
        info = {labels["id"]: labels for labels, _ in samples(self.scrape(), "pciwho_device_info")}
        self.assertCountEqual(info, self.pciwho("--root", fixture("demo"), "-o", "id").lines)
        self.assertEqual(info[RFD_ID]["used_by"], RFD_VM)

    def test_the_counts_equal_the_listing(self):
        self.assertEqual(self.publish(fixture("gpu8")), 0)
        counts = {(labels["state"], labels.get("variant", "")): value
                  for labels, value in samples(self.scrape(), "pciwho_devices") if value}
        self.assertEqual(counts, collections.Counter(
            (device["state"], device.get("variant", ""))
            for device in self.devices("--root", fixture("gpu8")).values()))

    def test_a_tenants_name_cannot_add_a_sample(self):
        root = self.linux_root("00:01.0 v100 driver=vfio-pci group=1")
        name = 'x\\"} 1\npciwho_devices{state="unassigned"} 9'
        root.add_process(50, ["qemu-system-x86_64", "-name", name], ["/dev/vfio/1"])
        self.assertEqual(self.publish(root), 0)
        counts = samples(self.scrape(), "pciwho_devices")
        self.assertEqual([(labels["state"], value) for labels, value in counts if value],
                         [("used", 1)])

    def test_a_failure_withdraws_the_old_metrics(self):
        self.assertEqual(self.publish(fixture("demo")), 0)
        self.assertEqual(self.publish(self.temp_dir()), 3)
        self.assertNotIn("pciwho_device", self.scrape())
        self.assertEqual(list(self.folder.iterdir()), [])
