ifeq ($(CPU),cortex-m0plus)
  TRIPLE = thumbv6m-none-eabi
  BOARD = mps2-an385
  FLOAT = soft
else ifeq ($(CPU),cortex-m3)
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

TOOLS = arm-none-eabi-
PROCESSOR = -mthumb -mcpu=$(CPU) -mfloat-abi=$(FLOAT) -fshort-enums
C_HEADERS = /usr/lib/arm-none-eabi/include
START = cortex_m.c
LINK = -DBOARD_MHZ=$(MHZ) --specs=nano.specs \
  -Wl,--defsym=code_origin=0,--defsym=ram_origin=0x20000000,--defsym=weights_origin=$(WEIGHTS)
QEMU = qemu-system-arm -M $(BOARD) -icount shift=6,sleep=off
