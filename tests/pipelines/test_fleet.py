"""Ansible facts, through Ansible itself, and node-feature-discovery labels."""

import json
import shutil

from pipeline import RECIPES, PipelineTest
from support.harness import ENVIRONMENT, PROGRAM, RFD_ID, RFD_VM, WITH_PCIWHO, fixture, run

PREFIX = "feature.node.kubernetes.io/pciwho-"


class Ansible(PipelineTest):
    def test_the_devices_become_local_facts(self):
        home = self.temp_dir()
        shutil.copy(RECIPES / "pciwho.fact", home)
        on_demo = self.script(f'exec "{PROGRAM}" --root "{fixture("demo")}" "$@"')
        result = self.succeed(
            [self.tool("ansible"), "localhost", "--connection=local", "--module-name=setup",
             "--args", f"fact_path={home} gather_subset=!all,!min,local"],
            env={"HOME": home, "ANSIBLE_REMOTE_TEMP": home,
                 "PATH": f"{on_demo.parent}:{ENVIRONMENT['PATH']}"})
        facts = json.loads(result.stdout.partition("=>")[2])["ansible_facts"]
        by_id = {device["id"]: device for device in facts["ansible_local"]["pciwho"]["PCI Devices"]}
        self.assertEqual([by_id[RFD_ID][field] for field in ("used_by", "state", "variant")],
                         [RFD_VM, "used", "NVIDIA_GPU_GEN1"])


class NodeFeatureDiscovery(PipelineTest):
    def setUp(self):
        self.file = self.temp_dir() / "pciwho"

    def publish(self, *arguments):
        return run([RECIPES / "publish", self.file, RECIPES / "nfd-labels", *arguments],
                   env=WITH_PCIWHO).status

    def labels(self, *arguments):
        self.assertEqual(self.publish(*arguments), 0)
        return self.file.read_text().splitlines()

    def test_each_variant_is_counted(self):
        self.assertEqual(self.labels("--root", fixture("demo")), [
            PREFIX + "NVIDIA_GPU_GEN1.free=1", PREFIX + "NVIDIA_GPU_GEN1.total=3",
            PREFIX + "NVIDIA_RTX_A4000.free=0", PREFIX + "NVIDIA_RTX_A4000.total=1"])

    def test_nothing_is_free_while_an_owner_is_unknown(self):
        root = self.copy_fixture("demo")
        root.write("etc/libvirt/qemu/cut.xml", "<domain>")
        self.assertIn(PREFIX + "NVIDIA_GPU_GEN1.free=0", self.labels("--root", root))

    def test_any_variant_gives_a_valid_label(self):
        variant = {"variant": "V100/16GB+" * 8, "type": "gpu", "vendor": "10de", "device": "1db4"}
        labels = self.labels("--root", fixture("demo"),
                             "--config", self.temp_file({"variants": [variant]}))
        self.assertEqual(len(labels), 2)
        for label in labels:
            self.assertRegex(label, r"^feature\.node\.kubernetes\.io/\w[\w.-]{0,61}\w=\d+$")

    def test_a_failure_withdraws_the_old_labels(self):
        self.assertTrue(self.labels("--root", fixture("demo")))
        self.assertEqual(self.publish("--root", self.temp_dir()), 3)
        self.assertEqual(list(self.file.parent.iterdir()), [])
