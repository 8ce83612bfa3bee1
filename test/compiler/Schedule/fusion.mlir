// RUN: ingot-opt %s --split-input-file --print-fusion -o /dev/null | FileCheck %s --match-full-lines

// The steps of a normalisation share a kernel, and keep one row each.
// CHECK: loops with 1 shared store %1(row) %2(row) %4(output)
!x = !graph.tensor<[N, 64], f32>
!sum = !graph.tensor<[N, 1], f32>
func.func @main() {
  dim.parameter 0 as N
  %0 = graph.input 0 "x" : !x
  %1 = graph.elementwise exp %0 : (!x) -> !x
  %2 = graph.reduce %1 add [1] : (!x) -> !sum
  %3 = graph.broadcast %2 : (!sum) -> !x
  %4 = graph.elementwise div %1, %3 : (!x, !x) -> !x
  graph.output 0 "y" = %4 : !x
  return
}

// -----

// A reader of other rows needs the whole tensor first.
// CHECK-NEXT: loops with 0 shared store %1
// CHECK-NEXT: loops with 0 shared store %3(output)
!x = !graph.tensor<[N, N], f32>
func.func @main() {
  dim.parameter 0 as N
  %0 = graph.input 0 "x" : !x
  %1 = graph.elementwise exp %0 : (!x) -> !x
  %2 = graph.transpose %1 [1, 0] : (!x) -> !x
  %3 = graph.elementwise add %1, %2 : (!x, !x) -> !x
  graph.output 0 "y" = %3 : !x
  return
}

// -----

// An epilogue may use the product twice, as long as nothing else does.
// CHECK-NEXT: MatMulPacked of %0 stores %4(output)
!x = !graph.tensor<[N, 64], f32>
!w = !graph.tensor<[64, 64], f32>
func.func @main() {
  dim.parameter 0 as N
  %0 = graph.input 0 "x" : !x
  %1 = graph.constant !w = "w"
  %2 = graph.matmul %0, %1 : (!x, !w) -> !x
  %3 = graph.elementwise sigmoid %2 : (!x) -> !x
  %4 = graph.elementwise mul %2, %3 : (!x, !x) -> !x
  graph.output 0 "y" = %4 : !x
  return
}

// -----

// Attention reads its heads in place, and writes them back side by side.
// CHECK-NEXT: Attention of %0 %0 %0 stores %7(output)
!x = !graph.tensor<[S, 4, 16], f32>
!heads = !graph.tensor<[4, S, 16], f32>
!keys = !graph.tensor<[4, 16, S], f32>
!scores = !graph.tensor<[4, S, S], f32>
func.func @main() {
  dim.parameter 0 as S
  %0 = graph.input 0 "x" : !x
  %1 = graph.transpose %0 [1, 0, 2] : (!x) -> !heads
  %2 = graph.transpose %0 [1, 2, 0] : (!x) -> !keys
  %3 = graph.matmul %1, %2 : (!heads, !keys) -> !scores
  %4 = graph.elementwise tanh %3 : (!scores) -> !scores
  %5 = graph.softmax %4 : (!scores) -> !scores
  %6 = graph.matmul %5, %1 : (!scores, !heads) -> !heads
  %7 = graph.transpose %6 [1, 0, 2] : (!heads) -> !x
  graph.output 0 "y" = %7 : !x
  return
}
