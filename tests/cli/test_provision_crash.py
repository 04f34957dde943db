"""A kill or a full disk at each step of each command that writes."""

import itertools
import signal

from sim.provisioning import AUDIO, LEDGER, OTHER_VM, VIDEO, VM, ProvisioningTest

CARD = """
    00:02.0 root-port
      02:00.0 rtx-a4000 driver=nouveau group=12 reset=bus
      02:00.1 rtx-audio driver=snd_hda_intel group=12 reset=none
"""
BOUND = {VIDEO: "vfio-pci", AUDIO: "vfio-pci"}
FREE = {VIDEO: "nouveau", AUDIO: "snd_hda_intel"}
RESERVE = ["reserve", "--vm", VM, "--devices", "RTX=1"]
RELEASE = ["release", "--vm", VM]


class Interrupted:
    """FAULT is the setting of the stand-in kernel, and STATUS how a run ends that meets it."""

    def interruptions(self, command, *earlier_commands):
        """Yields after each way to stop COMMAND early, each time on a new host."""
        for step in itertools.count(1):
            self.make_host(CARD)
            for earlier in earlier_commands:
                self.sim(*earlier)
            self.take_log()
            result = self.sim(*command, status=None, **{self.fault: step})
            if result.status == 0:
                self.assertGreater(step, 5, "the command took fewer steps than one write has")
                return
            self.assertEqual((result.status, result.stdout), (self.status, ""), result.stderr)
            self.check_leftovers(result)
            yield step

    def check_leftovers(self, result):
        self.assertEqual(self.pciwho("--root", self.root, "--strict").stderr, "")

    def states(self):
        listing = self.listing()
        return {listing[VIDEO]["state"], listing[AUDIO]["state"]}

    def test_reserve(self):
        for step in self.interruptions(RESERVE):
            if self.states() == {"unassigned"}:
                self.assertEqual(self.take_log("override", "unbind"), [], step)
            else:
                self.assertEqual(self.states(), {"provisioning"}, step)
                self.reserve(VIDEO, owner=OTHER_VM, status=1)
            self.assertEqual(self.sim(*RESERVE).lines, self.ids(VIDEO, AUDIO))
            self.assert_devices("provisioning", BOUND)
            self.assertFalse(any("binding" in entry for entry in self.ledger().values()))
            self.sim(*RELEASE)
            self.sim("clean")
            self.assert_devices("unassigned", FREE)

    def test_release(self):
        for step in self.interruptions(RELEASE, RESERVE):
            self.assertIn(self.states(), [{"provisioning"}, {"dirty"}], step)
            self.sim(*RELEASE)
            self.assert_devices("dirty", BOUND)

    def test_clean(self):
        for step in self.interruptions(["clean"], RESERVE, RELEASE):
            first = self.take_log("hot-reset", "unbind")
            if self.states() != {"dirty"}:
                self.assert_devices("unassigned", FREE)
            self.sim("clean")
            self.assert_devices("unassigned", FREE)
            self.assertEqual({self.override(VIDEO), self.override(AUDIO)}, {"(null)"})
            kinds = [line.split()[0] for line in first + self.take_log("hot-reset", "unbind")]
            self.assertEqual(kinds[-4:], ["hot-reset"] * 2 + ["unbind"] * 2, step)


class Killed(Interrupted, ProvisioningTest):
    fault, status = "kill_at", -signal.SIGKILL


class DiskFull(Interrupted, ProvisioningTest):
    fault, status = "full_at", 3

    def check_leftovers(self, result):
        super().check_leftovers(result)
        self.assertIn("No space left on device", result.stderr)
        self.assertFalse((self.root / f"{LEDGER}.new").exists())
