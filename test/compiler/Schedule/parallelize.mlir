// RUN: ingot-opt %s --split-input-file --form-kernels --clean-kernels --parallelize | FileCheck %s

// Each thread has its own row of scratch, a whole cache line apart.
// CHECK-LABEL: func @main
// CHECK: kernel.alloc 64*run.threads
// CHECK: kernel.call ParallelFor
// CHECK: dim.for parallel {{.*}} from begin.{{[0-9]+}} to end.
// CHECK: dim.value 16*slot.
// CHECK: dim.for reduction {{.*}} from 0 to 100
!x = !graph.tensor<[N, 100], f32>
!top = !graph.tensor<[N, 1], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %top = graph.reduce %x max [1] : (!x) -> !top
  %wide = graph.broadcast %top : (!top) -> !x
  %y = graph.elementwise sub %x, %wide : (!x, !x) -> !x
  graph.output 0 "y" = %y : !x
  return
}

// -----

// Little work stays on the calling thread.
// CHECK-LABEL: func @main
// CHECK-NOT: ParallelFor
!x = !graph.tensor<[100], f32>
func.func @main() {
  %x = graph.input 0 "x" : !x
  %y = graph.elementwise abs %x : (!x) -> !x
  graph.output 0 "y" = %y : !x
  return
}
