# Runs a model on QEMU's Cortex-M4F and Cortex-M55:
#
#   ./dev exec make -s -C examples/firmware
#
# It needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.

MODEL = ../demo/classifier.onnxtxt
OPTIONS = --dim batch=1 --dim seq=1..16 --max-ram 16K
MAIN = main.c
OUT = ../../build/firmware/$(CPU)
OPTIMIZE = -O2

both:
	$(MAKE) run CPU=cortex-m4
	$(MAKE) run CPU=cortex-m55

ifeq ($(CPU),cortex-m3)
  TRIPLE = thumbv7m-none-eabi
  BOARD = mps2-an385
  FLOAT = soft
else ifeq ($(CPU),cortex-m55)
  TRIPLE = thumbv8.1m.main-none-eabihf
  BOARD = mps3-an547
  MHZ = 32
  WEIGHTS = 0x28000000
else
  TRIPLE = thumbv7em-none-eabihf
  BOARD = mps2-an386
endif
FLOAT ?= hard
MHZ ?= 25
WEIGHTS ?= 0x80000

FLAGS = -mthumb -mcpu=$(CPU) -mfloat-abi=$(FLOAT) $(OPTIMIZE) -Wall -Wextra -Werror \
  -ffunction-sections -fdata-sections -fno-math-errno -I $(OUT)/model
MODEL_FLAGS = -std=c++17 -ffreestanding -nostdinc++ -fno-exceptions -fno-rtti \
  '-DINGOT_WEIGHTS_SECTION=".weights"' $(DEFINES)

$(OUT)/libmodel.a: $(MODEL)
	ingot compile $< --target $(TRIPLE) --cpu $(CPU) --emit source -o $(OUT)/model $(OPTIONS)
	cd $(OUT)/model && rm -f *.o ../libmodel.a && \
	  arm-none-eabi-g++ $(FLAGS) -I . $(MODEL_FLAGS) -c $$(cat sources.txt) && \
	  arm-none-eabi-ar rcs ../libmodel.a *.o

$(OUT)/image.elf: $(MAIN) board.c $(OUT)/libmodel.a
	arm-none-eabi-gcc $(FLAGS) -I . -DBOARD_MHZ=$(MHZ) $^ -lm -o $@ -nostartfiles --specs=nano.specs \
	  -T board.ld -Wl,--gc-sections,--defsym=weights_origin=$(WEIGHTS),-Map=$(OUT)/image.map

run: $(OUT)/image.elf
	echo "$(CPU):"
	qemu-system-arm -M $(BOARD) -display none -monitor none -serial none -nic none \
	  -chardev stdio,id=console -semihosting-config enable=on,target=native,chardev=console \
	  -icount shift=6,sleep=off -kernel $< </dev/null 2>$(OUT)/qemu.log

.PHONY: both run
