"""Every value against two witnesses, the kernel and lspci, and every source against the others."""

import re

from results import FIRST, GuestTest, by_address

HEX_FIELDS = {
    "vendor": "vendor",
    "device": "device",
    "subvendor": "subsystem_vendor",
    "subsystem": "subsystem_device",
    "revision": "revision",
    "class": "class",
}


class Values(GuestTest):
    def test_every_value_equals_the_kernels(self):
        listing, kernel = FIRST.listing("plain"), FIRST.kernel("plain")
        self.assertEqual(list(listing), sorted(kernel))
        ids = {address: device["id"] for address, device in listing.items()}
        for address, truth in kernel.items():
            expected = {field: truth[name].removeprefix("0x") for field, name in HEX_FIELDS.items()}
            node = int(truth["numa_node"])
            with self.subTest(address):
                self.assert_device(
                    FIRST,
                    "plain",
                    address,
                    driver=truth.get("driver", "-"),
                    iommu_group=int(truth["iommu_group"]),
                    numa_node=node if node >= 0 else None,
                    physfn=ids.get(truth.get("physfn")),
                    parent=ids.get(truth["path"].split("/")[-2]),
                    reset=truth.get("reset_method"),
                    **expected,
                )

    def test_every_value_equals_lspcis(self):
        blocks = FIRST.text("lspci").split("\n\n")
        self.assertEqual(len(blocks), len(FIRST.listing("plain")))
        for block in blocks:
            truth = dict(line.split(":\t") for line in block.splitlines())
            with self.subTest(truth["Slot"]):
                self.assert_device(
                    FIRST,
                    "plain",
                    truth["Slot"],
                    vendor=truth["Vendor"],
                    device=truth["Device"],
                    subvendor=truth.get("SVendor", "0000"),
                    subsystem=truth.get("SDevice", "0000"),
                    revision=truth.get("Rev", "00"),
                    driver=truth.get("Driver", "-"),
                    iommu_group=int(truth["IOMMUGroup"]),
                    numa_node=int(truth["NUMANode"]) if "NUMANode" in truth else None,
                    **{"class": truth["Class"] + truth.get("ProgIf", "00")},
                )

    def test_serial_and_link_equal_lspcis(self):
        nic = FIRST.address("busy_nic")
        (block,) = (b for b in FIRST.text("lspci-verbose").split("\n\n") if b.startswith(nic))
        device = FIRST.listing("plain")[nic]
        self.assertEqual(device.get("serial"), re.search(r"Serial Number (\S+)", block)[1])
        speed, width = re.search(r"LnkSta:\s+Speed ([\d.]+)GT/s.*Width (x\d+)", block).groups()
        self.assertRegex(device.get("link", ""), rf"{speed} ?GT/s.*{width}\b")

    def test_real_vfs_name_their_pf(self):
        pf, *vfs = (FIRST.listing("plain")[address] for address in FIRST.behind("sriov"))
        self.assertEqual([vf.get("physfn") for vf in vfs], [pf["id"]] * 10)
        self.assertEqual({(vf["vendor"], vf["device"]) for vf in vfs}, {("1b36", "0010")})

    def test_ids_follow_the_tree(self):
        listing = FIRST.listing("plain")
        expected = {
            FIRST.address("card"): "/devices/pci@0,0/pci1b36,c@9/pci1af4,1100@0",
            FIRST.behind("sriov")[-1]: "/devices/pci@0,0/pci1b36,c@8/pci1af4,1100@1,2",
            FIRST.behind("switch")[-1]: (
                "/devices/pci@0,0/pci1b36,c@b/pci104c,8232@0/pci104c,8233@0,1/pci1af4,1100@0"
            ),
            FIRST.address("far_edu"): "/devices/pci@80,0/pci1b36,c@0/pci1af4,1100@0",
            "0000:00:1f.0": "/devices/pci@0,0/isa@1f",
        }
        self.assertEqual({address: listing[address]["id"] for address in expected}, expected)

    def test_smbios_names_a_slot_by_its_port_or_by_its_card(self):
        self.assert_device(FIRST, "plain", FIRST.address("first_twin"), location="CPU1 SLOT5")
        self.assert_device(FIRST, "plain", FIRST.address("far_edu"), location="CPU2 SLOT2")

    def test_a_healthy_host_gives_no_warning(self):
        self.assertEqual(FIRST.record("plain.list").err, "")


class Sources(GuestTest):
    def test_libpci_equals_the_default(self):
        self.assertEqual(FIRST.text("libpci"), FIRST.text("default"))
        self.assertEqual(FIRST.text("libpci-all"), FIRST.text("default-all"))

    def test_a_dump_gives_the_same_ids_and_values(self):
        dump, live = by_address(FIRST.text("dump")), FIRST.listing("plain")
        self.assertEqual(list(dump), list(live))
        for address, device in dump.items():
            with self.subTest(address):
                self.assertEqual(device, {field: live[address][field] for field in device})

    def test_a_snapshot_replays_as_the_live_host(self):
        for command in ("list", "tree", "groups", "check", "assignable", "snapshot"):
            with self.subTest(command):
                live = FIRST.record(f"live-{command}", None)
                self.assertNotEqual(live.out, "", live.err)
                self.assertEqual(FIRST.record(f"replay-{command}", live.status).out, live.out)


class Disturbance(GuestTest):
    def test_listing_never_fails_while_vfs_come_and_go(self):
        steady = set(FIRST.kernel("plain")) - set(FIRST.behind("sriov")[1:])
        sizes = set()
        for path in FIRST.folder.glob("churn-*.status"):
            result = FIRST.record(path.stem)
            listing = by_address(result.out)
            sizes.add(len(listing))
            self.assertLessEqual(steady, set(listing), f"{path.stem} lost a device that stayed")
            self.assertEqual(result.err, "", f"{path.stem} warned of a device that only vanished")
            for device in listing.values():
                self.assertNotEqual(device["vendor"], "-", f"{path.stem} lists half a device")
        self.assertGreater(len(sizes), 1, "no listing saw the VFs change, so nothing was tested")

    def test_a_suspended_device_stays_suspended(self):
        before = FIRST.text("power-before")
        self.assertEqual(before.split()[0], "suspended")
        self.assertEqual(FIRST.text("power-after"), before, "its status, and its time awake")

    def test_nothing_that_wakes_a_suspended_device_is_opened(self):
        # An emulated device never reaches D3cold, where these reads matter most.
        waking = r"/(config|current_link_\w+|max_link_\w+|secondary_bus_number)>"
        for command in ("list", "check", "snapshot"):
            with self.subTest(command):
                trace = FIRST.record(f"asleep-{command}", None).err
                self.assertTrue("/sys/" in trace, "strace did not see the scan")
                self.assertEqual(re.findall(FIRST.address("spare_nic") + waking, trace), [])
