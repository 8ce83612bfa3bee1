// RUN: ingot-opt %s --form-kernels=tuned=false --clean-kernels --order-kernels | FileCheck %s

// Each wide tensor is used up before the other is made.
// CHECK: graph.elementwise exp
// CHECK: graph.elementwise mul
// CHECK: graph.elementwise tanh
// CHECK: graph.elementwise mul
!wide = !graph.tensor<[64, 512], f32>
!tall = !graph.tensor<[512, 64], f32>
!small = !graph.tensor<[64, 64], f32>
func.func @main() {
  %x = graph.input 0 "x" : !wide
  %y = graph.input 1 "y" : !tall
  %a = graph.elementwise exp %x : (!wide) -> !wide
  %b = graph.elementwise tanh %y : (!tall) -> !tall
  %c = graph.matmul %a, %y : (!wide, !tall) -> !small
  %d = graph.matmul %x, %b : (!wide, !tall) -> !small
  graph.output 0 "c" = %c : !small
  graph.output 1 "d" = %d : !small
  return
}
