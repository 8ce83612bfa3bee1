/* The weights have a flash of their own, whose address the Makefile gives. */
ENTRY(reset)

MEMORY {
  CODE (rx) : ORIGIN = 0, LENGTH = 512K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 512K
}

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text* .rodata* .ARM.extab*) } > CODE
  .ARM.exidx : { *(.ARM.exidx*) } > CODE
  .data : ALIGN(4) { data_begin = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > CODE
  .bss (NOLOAD) : { *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  .weights weights_origin : AT(weights_origin) { *(.weights) }
}
