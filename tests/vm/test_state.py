"""States and findings, from a real mount, a real interface and real open device nodes."""

import json

from results import FIRST, GuestTest


class State(GuestTest):
    def reason(self, moment, address):
        return FIRST.listing(moment)[address].get("reason", "")

    def test_a_mounted_disk_is_the_hosts(self):
        disk = FIRST.address("disk")
        self.assert_device(FIRST, "plain", disk, state="host", used_by=None)
        name = FIRST.text("disk-node").removeprefix("/dev/")
        self.assertIn(f"{name} is mounted on /var/lib/pciwho", self.reason("plain", disk))

    def test_a_nic_that_is_up_is_the_hosts(self):
        nic = FIRST.address("busy_nic")
        self.assert_device(FIRST, "plain", nic, state="host")
        self.assertIn(FIRST.text("busy-interface"), self.reason("plain", nic))

    def test_a_nic_that_is_down_is_free(self):
        nic = FIRST.address("spare_nic")
        self.assert_device(FIRST, "plain", nic, state="unassigned", driver="e1000e")

    def test_driverless_cards_are_free_also_beside_a_switch_port(self):
        for address in FIRST.behind("card") + FIRST.behind("switch")[-2:]:
            self.assert_device(FIRST, "plain", address, state="unassigned")

    def test_a_pf_with_vfs_is_not_free(self):
        pf = FIRST.listing("plain")[FIRST.address("sriov")]
        self.assertIn(pf["state"], ("host", "blocked"))

    def test_a_held_group_is_used_and_blocks_its_driverless_mate(self):
        video, audio = FIRST.behind("card")
        holder = f"pid:{FIRST.text('holder')}"
        self.assert_device(FIRST, "held", video, state="used", used_by=holder, driver="vfio-pci")
        self.assert_device(FIRST, "held", audio, state="blocked", driver="-")
        self.assertIn(video, self.reason("held", audio))

    def test_the_group_is_free_again_when_the_process_ends(self):
        for address in FIRST.behind("card"):
            self.assert_device(FIRST, "let-go", address, state="unassigned", used_by=None)

    def test_a_display_that_a_process_has_open_is_the_hosts(self):
        video, audio = FIRST.behind("card")
        self.assert_device(FIRST, "display-open", video, state="host")
        self.assert_device(FIRST, "display-open", audio, state="blocked")


class Check(GuestTest):
    def findings(self, name):
        return json.loads(FIRST.record(name, None).out)["findings"]

    def test_a_bridge_without_acs_is_reported_and_no_other(self):
        about_acs = [each for each in self.findings("check") if "acs" in each["code"]]
        self.assertTrue(about_acs, f"no finding about ACS in {self.findings('check')}")
        switch = FIRST.behind("switch")
        for finding in about_acs:
            self.assertIn(finding["address"], switch)
            self.assertTrue(finding["fix"])
        named = " ".join(each["address"] + each["message"] for each in about_acs)
        self.assertTrue(any(port in named for port in switch[1:3]), f"no port is named: {named}")

    def test_a_working_iommu_and_healthy_vfs_are_no_error(self):
        errors = [each for each in self.findings("check") if each["severity"] == "error"]
        self.assertEqual(errors, [])
        FIRST.record("check", 0)

    def test_the_mounted_disk_fails_the_check(self):
        FIRST.record("check-disk", 1)
        self.assertIn("mounted", " ".join(each["message"] for each in self.findings("check-disk")))
