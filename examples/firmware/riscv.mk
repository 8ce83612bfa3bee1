TRIPLE = riscv32-none-elf
TOOLS = riscv64-unknown-elf-
PROCESSOR = -march=$(CPU) -mabi=$(if $(findstring f,$(CPU)),ilp32f,ilp32)
SPECS = --specs=picolibc.specs
C_HEADERS = /usr/lib/picolibc/riscv64-unknown-elf/include
START = riscv.c
LINK = -Wl,--defsym=code_origin=0x80000000,--defsym=ram_origin=0x80080000,--defsym=weights_origin=0x80100000
QEMU = qemu-system-riscv32 -M virt -bios none -icount shift=0,sleep=off
