# `make check-vm`: the real binary on a real kernel, under QEMU. See tests/vm/README.md.

VM_BUILD := $(BUILD)/vm
# A folder that holds boot/vmlinuz-* and lib/modules. By default Debian's, downloaded once.
VM_KERNEL ?= $(VM_BUILD)/kernel

$(VM_BUILD)/kernel:
	tests/vm/fetch-kernel.sh $@

.PHONY: check-vm
check-vm: $(PROGRAM) $(VM_KERNEL) ## test on a real kernel with an IOMMU, under QEMU
	@tests/vm/make-initramfs.sh $(VM_KERNEL) $(PROGRAM) $(VM_BUILD)
	@$(PYTHON) tests/vm/machine.py $(VM_BUILD)
	@$(RUN_TESTS) tests/vm
