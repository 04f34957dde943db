"""Runs the commands that write on a made-up host, whose kernel sim.h plays."""

import json
import os
import sys
import unittest

from support.harness import BUILD, TestCase, run
from support.sysfs_device import full_address

SIM_PROGRAM = BUILD / "tests/sim/pciwho"
CONFIG = "etc/pciwho/config.json"
LEDGER = "var/lib/pciwho/reservations.json"

VARIANTS = [
    {"variant": "V100", "type": "gpu", "vendor": "10de", "device": "1db4"},
    {"variant": "RTX", "type": "gpu", "vendor": "10de", "device": "24b0"},
    {"variant": "NIC", "type": "net", "vendor": "8086", "device": "1572"},
]

# A GPU, a card whose two functions can only be reset together, and the host's own disk and NIC.
HOST = """
    00:01.0 root-port
      01:00.0 v100 driver=nvidia nvidia=0 group=11
    00:02.0 root-port
      02:00.0 rtx-a4000 driver=nouveau drm=1 group=12 reset=bus
      02:00.1 rtx-audio driver=snd_hda_intel sound=1 group=12 reset=none
    00:03.0 root-port
      03:00.0 nvme driver=nvme disk=nvme0n1,/ group=13
    00:04.0 root-port
      04:00.0 nic driver=i40e net=eth0,up group=14
"""
GPU, VIDEO, AUDIO, DISK, NIC = (
    f"0000:{address}" for address in ("01:00.0", "02:00.0", "02:00.1", "03:00.0", "04:00.0"))


def vm(number):
    return f"00000000-0000-4000-8000-{number:012x}"


VM, OTHER_VM = vm(1), vm(2)


@unittest.skipUnless(sys.platform == "linux", "the stand-in for the kernel needs Linux")
class ProvisioningTest(TestCase):
    def make_host(self, table=HOST, **config):
        """The other methods then work on this host."""
        self.root = self.linux_root(table)
        self.root.write(CONFIG, {"variants": VARIANTS, **config})
        self.root.write("dev/vfio/vfio", "")
        for device in self.root.devices.values():
            self.root.write(f"dev/vfio/{device.group}", "")
            if device.identity.class_code == 0x030000:
                device.write("sim-reset-fails", "")
        return self.root

    def sim(self, *arguments, status=0, **settings):
        """SETTINGS are kill_at and full_at. A STATUS of None is not checked."""
        env = {f"SIM_{name.upper()}": value
               for name, value in {"root": self.root.path.resolve(), **settings}.items()}
        result = run([SIM_PROGRAM, *arguments, "--root", self.root], env=env)
        if status is not None:
            self.assertEqual(result.status, status, f"{arguments}\n{result.stdout}{result.stderr}")
        return result

    def reserve(self, *arguments, owner=VM, **options):
        return self.sim("reserve", "--vm", owner, *arguments, **options)

    def make_dirty(self, *arguments):
        self.reserve(*arguments)
        self.sim("release", "--vm", VM)
        self.take_log()

    def claim(self, owner, *devices):
        return self.root.write(f"etc/pciwho/vms.d/{owner}.json",
                               {"uuid": owner, "assigned_devices": list(devices)})

    def take_log(self, *kinds):
        """The kernel's steps since the last call: those of these KINDS, or all."""
        path = self.root / "sim.log"
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return [line for line in lines if not kinds or line.split()[0] in kinds]

    def ledger(self):
        path = self.root / LEDGER
        return json.loads(path.read_text())["devices"] if path.exists() else {}

    def listing(self):
        return self.devices("--root", self.root, fields="+address,state")

    def ids(self, *addresses):
        listing = self.listing()
        return [listing[full_address(address)]["id"] for address in addresses]

    def assert_devices(self, state, drivers):
        """DRIVERS is {address: driver}."""
        listing = self.listing()
        self.assertEqual({each: (listing[each]["state"], listing[each]["driver"])
                          for each in drivers},
                         {each: (state, driver) for each, driver in drivers.items()})

    def override(self, address):
        # Unlike sysfs, a plain file is emptied by the open before a write that is killed.
        return (self.root[address] / "driver_override").read_text().strip() or "(null)"

    def files(self):
        """Every file and link under the root, with what it holds."""
        return {path: os.readlink(path) if path.is_symlink() else path.read_bytes()
                for path in self.root.path.rglob("*") if path.is_symlink() or path.is_file()}
