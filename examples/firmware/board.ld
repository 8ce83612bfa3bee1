/* The Makefile gives the addresses. The weights have a flash of their own. */
ENTRY(reset)

MEMORY {
  CODE (rx) : ORIGIN = code_origin, LENGTH = 512K
  RAM (rw) : ORIGIN = ram_origin, LENGTH = 512K
}

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > CODE
  /* What the model adds, with the libraries that it needs. */
  .model : { *.a:*(.text* .rodata* .srodata*) } > CODE
  .text : { *(.text* .rodata* .srodata* .ARM.extab*) } > CODE
  .ARM.exidx : { *(.ARM.exidx*) } > CODE
  .data : ALIGN(4) { data_begin = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } > RAM AT > CODE
  .model_bss (NOLOAD) : { *.a:*(.bss* .sbss* COMMON) } > RAM
  .bss (NOLOAD) : { *(.bss* .sbss* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  .weights weights_origin : AT(weights_origin) { *(.weights) }
}
