// RUN: ingot-opt %s --expand-conv | FileCheck %s

// Two groups become a batch of two products; constant weights have a kernel.
// CHECK: graph.generate {{.*}} !graph.tensor<[2, 1, L, 3, 8], f32>
// CHECK: graph.matmul {{.*}} -> !graph.tensor<[2, L, 8], f32>
// CHECK: graph.conv {{.*}} groups 1
!x = !graph.tensor<[1, L, 16], f32>
!half = !graph.tensor<[3, 8, 16], f32>
!whole = !graph.tensor<[3, 16, 16], f32>
func.func @main() {
  dim.parameter 0 as L
  %x = graph.input 0 "x" : !x
  %half = graph.input 1 "half" : !half
  %whole = graph.constant !whole = "whole"
  %a = graph.conv %x, %half groups 2 strides [1] dilations [1] before [1] : (!x, !half) -> !x
  %b = graph.conv %a, %whole groups 1 strides [1] dilations [1] before [1] : (!x, !whole) -> !x
  graph.output 0 "y" = %b : !x
  return
}
