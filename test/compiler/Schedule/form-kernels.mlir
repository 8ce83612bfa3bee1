// RUN: ingot-opt %s --split-input-file --form-kernels --clean-kernels | FileCheck %s

// A view is arithmetic on the offset, and the result goes straight to the output.
// CHECK-LABEL: func @main
// CHECK-NOT: kernel.alloc
// CHECK: dim.for parallel [[I:i.[0-9]+]] from 0 to 8
// CHECK: dim.for parallel [[J:i.[0-9]+]] from 0 to N
// CHECK: dim.value [[I]] + 8*[[J]]
// CHECK: graph.elementwise neg {{.*}} (f32) -> f32
// CHECK: memref.store
// CHECK-NOT: kernel.inline
!x = !graph.tensor<[N, 8], f32>
!y = !graph.tensor<[8, N], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %turned = graph.transpose %x [1, 0] : (!x) -> !y
  %y = graph.elementwise neg %turned : (!y) -> !y
  graph.output 0 "y" = %y : !y
  return
}

// -----

// Constant weights are packed in panels of 16 columns.
// CHECK-LABEL: func @main
// CHECK: kernel.weight "w (panels of 8 rows)" at 0 bytes 1024
// CHECK: rt.matmul_packed
// CHECK: graph.elementwise tanh
// CHECK: memref.store {{.*}}, [[Y:%[a-z0-9_]+]][
// The epilogue fetches ahead the rows of the result that come next.
// CHECK: dim.for
// CHECK: kernel.call Prefetch([[Y]],
// CHECK-NOT: Prefetch
!x = !graph.tensor<[N, 8], f32>
!w = !graph.tensor<[8, 20], f32>
!y = !graph.tensor<[N, 20], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %w = graph.constant !w = "w"
  %sums = graph.matmul %x, %w : (!x, !w) -> !y
  %y = graph.elementwise tanh %sums : (!y) -> !y
  graph.output 0 "y" = %y : !y
  return
}
