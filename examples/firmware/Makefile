# Runs a model on QEMU's Cortex-M4F and Cortex-M55:
#
#   ./dev exec make -s -C examples/firmware
#
# It needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
# `make run CPU=rv32imc` needs gcc-riscv64-unknown-elf, picolibc-riscv64-unknown-elf
# and qemu-system-misc.

MODEL = ../demo/classifier.onnxtxt
OPTIONS = --dim batch=1 --dim seq=1..16 --max-ram 16K
MAIN = main.c
OUT = ../../build/firmware/$(CPU)
OPTIMIZE = -O2

both:
	$(MAKE) run CPU=cortex-m4
	$(MAKE) run CPU=cortex-m55

ifneq ($(filter rv32%,$(CPU)),)
  include riscv.mk
else
  include cortex_m.mk
endif

FLAGS = $(PROCESSOR) $(OPTIMIZE) -Wall -Wextra -Werror \
  -ffunction-sections -fdata-sections -fno-math-errno -I $(OUT)/model
MODEL_FLAGS = -std=c++17 -ffreestanding -nostdinc++ -fno-exceptions -fno-rtti \
  '-DINGOT_WEIGHTS_SECTION=".weights"' $(DEFINES)
ifeq ($(COMPILER),clang)
  MODEL_CXX = clang++ --no-default-config --target=$(TRIPLE) -isystem $(C_HEADERS)
else
  MODEL_CXX = $(TOOLS)g++ $(SPECS)
endif

$(OUT)/libmodel.a: $(MODEL)
	ingot compile $< --target $(TRIPLE) --cpu $(CPU) --emit source -o $(OUT)/model $(OPTIONS)
	cd $(OUT)/model && rm -f *.o ../libmodel.a && \
	  $(MODEL_CXX) $(FLAGS) $(MODEL_FLAGS) -c $$(cat sources.txt) && \
	  $(TOOLS)ar rcs ../libmodel.a *.o

$(OUT)/image.elf: $(MAIN) board.c $(START) $(OUT)/libmodel.a
	$(TOOLS)gcc $(SPECS) $(FLAGS) -I . $^ -lm -o $@ -nostartfiles $(LINK) -T board.ld \
	  -Wl,--gc-sections,-z,noexecstack,--no-warn-rwx-segments

run: $(OUT)/image.elf
	echo "$(CPU):"
	$(QEMU) -display none -monitor none -serial none -nic none \
	  -chardev stdio,id=console -semihosting-config enable=on,target=native,chardev=console \
	  -kernel $< </dev/null 2>$(OUT)/qemu.log

.PHONY: both run
