"""prtconf -vD text through --from. The captures are made up."""

import json

from support.harness import CHECKOUT, RFD_ID, RFD_VM, TestCase
from support.saved_forms import saved_forms

SMARTOS, OMNIOS = (CHECKOUT / "fixtures/illumos" / name for name in ("smartos", "omnios"))
PRTCONF = (SMARTOS / "prtconf.txt").read_text(encoding="utf-8")
SPARE_GPU = RFD_ID.replace("@10/", "@8/")


class SmartOs(TestCase):
    def read(self, text, *arguments, **options):
        return self.pciwho("--from", "-", "--root", SMARTOS, *arguments, stdin=text, **options)

    def test_the_rfds_machine_gives_the_rfds_json(self):
        result = self.read(PRTCONF, "-j", RFD_ID)
        self.assertEqual(json.loads(result.stdout, object_pairs_hook=list), [("PCI Devices", [[
            ("device", "1db4"), ("driver", "-"), ("id", RFD_ID), ("revision", "a1"),
            ("subsystem", "1214"), ("subvendor", "10de"), ("used_by", RFD_VM),
            ("vendor", "10de")]])])
        self.assertEqual(result.stderr, "")

    def test_only_pci_functions_are_listed_and_only_attached_drivers(self):
        self.assertEqual(self.read(PRTCONF, "-s", "00:", "-o", "id,subsystem,driver").rows, [
            ["/devices/pci@0,0/pci8086,0@0", "0000", "-"],
            ["/devices/pci@0,0/pci8086,6f08@2", "0000", "pcieb"],
            ["/devices/pci@0,0/isa@1f", "0821", "isa"],
        ])
        self.assertEqual(self.read(PRTCONF, "--class", "net", "-o", "address,driver").rows,
                         [["0000:01:00.0", "i40e"], ["0000:01:00.1", "-"]])
        self.assertEqual(len(self.read(PRTCONF).rows), 11)

    def test_states_go_by_driver_and_need_no_group(self):
        self.assertEqual(self.read(PRTCONF, "--class", "net,gpu", "-o", "driver,state").rows,
                         [["i40e", "host"], ["-", "unassigned"], ["ppt", "unassigned"],
                          ["-", "used"]])

    def test_without_the_zones_nothing_is_free(self):
        result = self.pciwho("--from", SMARTOS / "prtconf.txt", "-o", "used_by,state", SPARE_GPU)
        self.assertEqual((result.rows, result.stderr), ([["?", "unknown"]], ""))

    def test_however_it_was_saved(self):
        forms = {
            **saved_forms(PRTCONF),
            "prompts": f"[root@node1 ~]# prtconf -vD\n{PRTCONF}[root@node1 ~]# ",
            "indented below a prompt": "# prtconf -vD\n" + PRTCONF.replace("\n", "\n  "),
            "with -d": PRTCONF.replace(
                "pci10de,1214", "pci10de,1214 (pciex10de,1db4) [NVIDIA, Inc. GV100 [Tesla V100]]"),
        }
        expected = self.read(PRTCONF).stdout
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.read(content).stdout, expected)

    def test_the_minor_nodes_path_wins_as_it_must_under_ari(self):
        text = PRTCONF.replace("pci8086,7@0:i40e0", "pci8086,7@0,a:i40e0")
        self.assertEqual(self.read(text, "--driver", "i40e", "-o", "id").lines,
                         ["/devices/pci@0,0/pci8086,6f08@2/pci8086,7@0,a"])

    def test_text_with_no_pci_node_is_an_error(self):
        in_a_zone = PRTCONF[:PRTCONF.index("    pci, instance")]
        result = self.read(in_a_zone, status=3)
        self.assertEqual(result.stdout, "")
        self.assertIn("PCI", result.stderr)

    def test_text_without_properties_says_what_to_run(self):
        nodes = [line for line in PRTCONF.splitlines()
                 if "=" not in line and not (line.startswith(" ") and line.endswith(":"))]
        self.assertIn("prtconf -vD", self.read("\n".join(nodes), status=3).stderr)


class OmniOs(TestCase):
    def test_pptn_is_the_drivers_instance_number(self):
        result = self.pciwho("--from", OMNIOS / "prtconf.txt", "--root", OMNIOS, "--class", "gpu",
                             "-o", "id,used_by,vm,state")
        self.assertEqual(result.rows, [
            ["/devices/pci@0,0/pci8086,6f08@1/display@0", "0c1e7a52-5d0b-4c6e-9f3a-7b2d8e4f6a10",
             "render", "used"],
            ["/devices/pci@0,0/pci8086,6f08@2/pci10de,12a2@0", "-", "-", "unassigned"],
        ])
