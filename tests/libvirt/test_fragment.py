"""libvirt's own parser accepts the fragments, and means the same devices by them."""

from sim.provisioning import CONFIG, VARIANTS, VM
from support.harness import TestCase

HOST = """
    00:01.0 root-port
      1a:00.0 rtx-a4000 group=1
      1a:00.1 rtx-audio group=1
    0010:80:1f.7 v100
    00:02.0 t4
"""


class Fragment(TestCase):
    def define(self, *command):
        """Returns the domain as libvirt keeps it, after checking whom it claims."""
        root = self.linux_root(HOST)
        root.write(CONFIG, {"variants": VARIANTS})
        for device in root.devices.values():
            if not device.driver:
                device.bind("vfio-pci")
        fragment = self.pciwho(*command, "--root", root, "--devices", "RTX=1,V100=1",
                               "--format", "libvirt").stdout
        domain = self.temp_file(
            f"<domain type='test'><name>gpu</name><uuid>{VM}</uuid><memory>1024</memory>"
            f"<os><type>hvm</type></os><devices>{fragment}</devices></domain>")
        kept = self.succeed(["virsh", "-q", "-c", "test:///default",
                             f"define --validate {domain}; dumpxml gpu"]).stdout
        kept = kept[kept.index("<domain"):]
        claimed = self.devices("--root", self.linux_root(HOST), "--vms", self.temp_file(kept),
                               "--vm", VM)
        self.assertEqual(list(claimed), ["0000:1a:00.0", "0000:1a:00.1", "0010:80:1f.7"])
        return kept

    def test_libvirt_binds_what_was_only_picked(self):
        self.assertEqual(self.define("pick").count("managed='yes'"), 3)

    def test_libvirt_leaves_the_binding_of_what_was_reserved(self):
        self.assertEqual(self.define("reserve", "--vm", VM).count("managed='no'"), 3)
