// RUN: ingot-opt %s --form-kernels --clean-kernels --outline-kernels | FileCheck %s

// Two layers with different weights share one kernel and one epilogue.
// CHECK: func.func private @[[TILE:[a-z_]+_tile_1]](
// CHECK: func.func private @[[LAYER:[a-z_]+_2]](
// CHECK: func.call @[[TILE]]
// CHECK-NOT: func.func private
// CHECK: func.func @main
// CHECK-COUNT-2: kernel.launch @[[LAYER]]
!x = !graph.tensor<[N, 32], f32>
!w = !graph.tensor<[32, 32], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %first = graph.constant !w = "first"
  %second = graph.constant !w = "second"
  %a = graph.matmul %x, %first : (!x, !w) -> !x
  %b = graph.elementwise tanh %a : (!x) -> !x
  %c = graph.matmul %b, %second : (!x, !w) -> !x
  %y = graph.elementwise tanh %c : (!x) -> !x
  graph.output 0 "y" = %y : !x
  return
}
