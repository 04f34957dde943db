"""Builds a made-up Linux host for `pciwho --root`: its sys/ and its proc/."""

import collections
import os

from support.device_table import add_table
from support.folder import Folder
from support.models import identity_of
from support.sysfs_device import Device, full_address

AUTOMATIC = object()


class LinuxRoot(Folder):
    def __init__(self, path, iommu=True, cpu="GenuineIntel", hostname="node1"):
        super().__init__(path)
        self.iommu = iommu
        self.devices = {}
        self._groups = set()
        self._numbers = collections.Counter()
        self.mkdir("sys/bus/pci/devices")
        self.mkdir("sys/kernel/iommu_groups")
        self.mkdir("sys/class/iommu")
        self.write("sys/bus/pci/drivers_probe", "")
        self.add_driver("vfio-pci")
        if iommu:
            self.link("sys/class/iommu/dmar0", self.mkdir("sys/devices/virtual/iommu/dmar0"))
        self._write_proc(cpu, hostname)

    def _write_proc(self, cpu, hostname):
        self.write("proc/cpuinfo", f"processor\t: 0\nvendor_id\t: {cpu}\n")
        self.set("proc/cmdline", "ro" + (" intel_iommu=on iommu=pt" if self.iommu else ""))
        self.set("proc/sys/kernel/hostname", hostname)
        self.set("etc/hostname", hostname)
        self.set("proc/swaps", "Filename\tType\tSize\tUsed\tPriority")
        init = self.add_process(1, ["/sbin/init"])
        init.set("mounts", "proc /proc proc rw 0 0")
        init.set("mountinfo", "20 1 0:20 / /proc rw - proc proc rw")
        self.link("proc/self", "1")
        self.link("proc/mounts", "self/mounts")

    def __getitem__(self, address):
        return self.devices[full_address(address)]

    def add(self, address, model, parent=None, *, driver=AUTOMATIC, group=AUTOMATIC, numa=None,
            physfn=None, reset=AUTOMATIC, boot_vga=False, acs=True, serial=None, link=None):
        """
        Adds a function behind the Device PARENT, or on a root bus. By default it has a group of
        its own and its parent's NUMA node; a PCI bridge is on pcieport, and anything else has no
        driver and resets by "flr bus". None means no driver, no group or no reset.
        """
        identity = identity_of(model)
        device = Device(self, address, identity, physfn.parent if physfn else parent, acs, serial,
                        link)
        self.devices[device.address] = device
        if driver is AUTOMATIC:
            driver = "pcieport" if identity.is_pci_bridge else None
        if group is AUTOMATIC:
            group = self.unused_group() if self.iommu else None
        if reset is AUTOMATIC:
            reset = None if identity.class_code >> 8 in range(0x0600, 0x0608) else "flr bus"
        if numa is None:
            above = physfn or parent
            numa = above.numa if above else -1

        device.bind(driver)
        device.numa = numa
        device.set("numa_node", numa)
        if group is not None:
            device.join_group(group)
        if reset:
            device.write("reset", "")
            device.set("reset_method", reset)
        if identity.class_code >> 8 == 0x0300:
            device.set("boot_vga", int(boot_vga))
        if physfn:
            device.become_vf_of(physfn)
        return device

    def add_table(self, table):
        add_table(self, table)

    def add_rfd_gpu(self, **options):
        """Adds RFD 114's V100 as 7e:00.0, with the bridges that give it the RFD's id."""
        port = self.add("7b:03.0", "root-port")
        upstream = self.add("7c:00.0", "switch-port", port)
        return self.add("7e:00.0", "v100", self.add("7d:10.0", "switch-port", upstream), **options)

    def add_driver(self, name):
        folder = Folder(self / "sys/bus/pci/drivers" / name)
        if not folder.path.exists():
            folder.write("bind", "")
            folder.write("unbind", "")
        return folder

    def add_to_group(self, number, member):
        self._groups.add(number)
        group = Folder(self / f"sys/kernel/iommu_groups/{number}")
        group.set("type", "identity")
        group.link(f"devices/{member.path.name}", member.path)
        member.link("iommu_group", group.path)

    def unused_group(self):
        """Automatic groups count from 100, which leaves the numbers below for tests to choose."""
        while (number := 100 + self.next_number("group")) in self._groups:
            pass
        return number

    def next_number(self, kind):
        self._numbers[kind] += 1
        return self._numbers[kind] - 1

    def add_process(self, pid, arguments, files=()):
        """A process that has FILES open, such as /dev/vfio/12 or /dev/dri/card0."""
        process = Folder(self / f"proc/{pid}")
        name = os.path.basename(arguments[0])[:15]
        process.write("cmdline", "".join(f"{word}\0" for word in arguments))
        process.set("comm", name)
        process.set("stat", f"{pid} ({name}) S 1 {pid} {pid} 0 -1 0")
        process.write("status", f"Name:\t{name}\nState:\tS (sleeping)\nPid:\t{pid}\n")
        process.write("maps", "")
        for number, target in enumerate(["/dev/null"] * 3 + list(files)):
            process.link(f"fd/{number}", target)
        return process

    def add_mount(self, source, place, numbers):
        if place == "swap":
            self.append("proc/swaps", f"{source}\tpartition\t8388604\t0\t-2")
            return
        number = 21 + self.next_number("mount")
        self.append("proc/1/mounts", f"{source} {place} ext4 rw 0 0")
        self.append("proc/1/mountinfo", f"{number} 1 {numbers} / {place} rw - ext4 {source} rw")
