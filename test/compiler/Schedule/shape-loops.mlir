// RUN: ingot-opt %s --split-input-file --form-kernels --clean-kernels --shape-loops | FileCheck %s

// Axes that are contiguous everywhere make one loop.
// CHECK-LABEL: func @main
// CHECK: dim.for parallel {{.*}} from 0 to 15*N
// CHECK-NOT: dim.for
!x = !graph.tensor<[N, 3, 5], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %y = graph.elementwise abs %x : (!x) -> !x
  graph.output 0 "y" = %y : !x
  return
}

// -----

// The axis that joins the heads is split again, so that no offset divides.
// CHECK-LABEL: func @main
// CHECK: dim.for parallel {{.*}} from 0 to S
// CHECK-NEXT: dim.for parallel {{.*}} from 0 to 4
// CHECK-NEXT: dim.for parallel {{.*}} from 0 to 32
// CHECK-NOT: floordiv
!x = !graph.tensor<[4, S, 32], f32>
!turned = !graph.tensor<[S, 4, 32], f32>
!y = !graph.tensor<[S, 128], f32>
func.func @main() {
  dim.parameter 0 as S
  %x = graph.input 0 "x" : !x
  %turned = graph.transpose %x [1, 0, 2] : (!x) -> !turned
  %joined = graph.reshape %turned : (!turned) -> !y
  %y = graph.elementwise abs %joined : (!y) -> !y
  graph.output 0 "y" = %y : !y
  return
}

// -----

// Two elements would leave most lanes idle, so the long axis takes the vectors.
// CHECK-LABEL: func @main
// CHECK: dim.for parallel {{.*}} from 0 to 2 {
// CHECK-NEXT: dim.for parallel {{.*}} from 0 to N
!x = !graph.tensor<[2, N], f32>
!y = !graph.tensor<[N, 2], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %y = graph.transpose %x [1, 0] : (!x) -> !y
  graph.output 0 "y" = %y : !y
  return
}

// -----

// The lanes of a reduction go where its operand is contiguous.
// CHECK-LABEL: func @main
// CHECK: dim.for parallel {{.*}} from 0 to 50 {
// CHECK-NEXT: dim.for parallel {{.*}} from 0 to 32 {
// CHECK: dim.for reduction {{.*}} from 0 to 12
!x = !graph.tensor<[50, 12, 32], f32>
!turned = !graph.tensor<[32, 50, 12], f32>
!y = !graph.tensor<[32, 50, 1], f32>
func.func @main() {
  %x = graph.input 0 "x" : !x
  %turned = graph.transpose %x [2, 0, 1] : (!x) -> !turned
  %y = graph.reduce %turned add [2] : (!turned) -> !y
  graph.output 0 "y" = %y : !y
  return
}
