// RUN: ingot-opt %s --lower-scalars | FileCheck %s

// CHECK-LABEL: func @unsigned(%{{.*}}: i8) -> i8
// CHECK: arith.extui {{.*}} i8 to i32
// CHECK: arith.maxui
// CHECK: arith.trunci {{.*}} i32 to i8
func.func @unsigned(%x: ui8) -> ui8 {
  %y = graph.elementwise max %x, %x : (ui8, ui8) -> ui8
  return %y : ui8
}

// CHECK-LABEL: func @half(%{{.*}}: i16) -> i32
// CHECK: kernel.apply DecodeF16
// CHECK: arith.fptosi
func.func @half(%x: f16) -> i32 {
  %y = graph.elementwise cast %x : (f16) -> i32
  return %y : i32
}

// A divisor of 0 has a value, which arith's division would not give.
// CHECK-LABEL: func @divide
// CHECK: kernel.apply DivSigned
func.func @divide(%x: i32, %y: i32) -> i32 {
  %q = graph.elementwise div %x, %y : (i32, i32) -> i32
  return %q : i32
}

// CHECK-LABEL: func @truth(%{{.*}}: memref<?xi8>
// CHECK: memref.load
// CHECK: arith.cmpi ne
func.func @truth(%flags: memref<?xi1>, %i: index) -> i1 {
  %flag = memref.load %flags[%i] : memref<?xi1>
  return %flag : i1
}

// All of 384..639 lose 512 as signed bytes, but not one amount as unsigned.
// CHECK-LABEL: func @clamped
// CHECK: %[[CLAMPED:.*]] = arith.minsi
// CHECK: %[[LOSS:.*]] = arith.constant 512
// CHECK: arith.subi %[[CLAMPED]], %[[LOSS]]
// CHECK: arith.extui
func.func @clamped(%x: i32) -> (i32, i32) {
  %least = arith.constant 384 : i32
  %most = arith.constant 639 : i32
  %raised = graph.elementwise max %x, %least : (i32, i32) -> i32
  %clamped = graph.elementwise min %raised, %most : (i32, i32) -> i32
  %signed = graph.elementwise cast %clamped : (i32) -> i8
  %y = graph.elementwise cast %signed : (i8) -> i32
  %unsigned = graph.elementwise cast %clamped : (i32) -> ui8
  %z = graph.elementwise cast %unsigned : (ui8) -> i32
  return %y, %z : i32, i32
}
