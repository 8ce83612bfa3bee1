// RUN: ingot-opt %s --split-input-file --fold-constants | FileCheck %s

// A chain becomes one constant. Only its few elements make it stand in the IR.
// CHECK-LABEL: func @main
// CHECK-NEXT: graph.constant {{.*}} dense<{{\[\[}}10, 400], [20, 500], [30, 600]]>
// CHECK-NEXT: graph.output
!w = !graph.tensor<[2, 3], i32>
!t = !graph.tensor<[3, 2], i32>
!row = !graph.tensor<[1, 2], i32>
func.func @main() {
  %w = graph.constant !w = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %t = graph.transpose %w [1, 0] : (!w) -> !t
  %row = graph.constant !row = dense<[[10, 100]]> : tensor<1x2xi32>
  %scale = graph.broadcast %row : (!row) -> !t
  %y = graph.elementwise mul %t, %scale : (!t, !t) -> !t
  graph.output 0 "y" = %y : !t
  return
}

// -----

// What grows is left to the run, however it is spelled.
// CHECK-LABEL: func @main
// CHECK: graph.broadcast
// CHECK: graph.elementwise exp
// CHECK: graph.reduce
!one = !graph.tensor<[1, 1], f32>
!huge = !graph.tensor<[1000000, 1000000], f32>
func.func @main() {
  %one = graph.constant !one = dense<1.0> : tensor<1x1xf32>
  %huge = graph.broadcast %one : (!one) -> !huge
  %exp = graph.elementwise exp %huge : (!huge) -> !huge
  %sum = graph.reduce %huge add [0, 1] : (!huge) -> !one
  graph.output 0 "exp" = %exp : !huge
  graph.output 1 "sum" = %sum : !one
  return
}

// -----

// A table that is read as it is gets a second copy only as a product's weights.
// CHECK-LABEL: func @main
// CHECK: %[[WEIGHTS:.*]] = graph.constant !graph.tensor<[64, 2000], f32> = "table
// CHECK: graph.matmul %{{.*}}, %[[WEIGHTS]]
// CHECK: graph.slice
!table = !graph.tensor<[2000, 64], f32>
!turned = !graph.tensor<[64, 2000], f32>
!part = !graph.tensor<[1999, 64], f32>
!ids = !graph.tensor<[3], i64>
!rows = !graph.tensor<[3, 64], f32>
!logits = !graph.tensor<[3, 2000], f32>
func.func @main() {
  %ids = graph.input 0 "ids" : !ids
  %table = graph.constant !table = dense<1.0> : tensor<2000x64xf32>
  %rows = graph.gather %table, %ids along 0 : (!table, !ids) -> !rows
  %turned = graph.transpose %table [1, 0] : (!table) -> !turned
  %logits = graph.matmul %rows, %turned : (!rows, !turned) -> !logits
  %part = graph.slice %table from [1, 0] by [1, 1] : (!table) -> !part
  graph.output 0 "logits" = %logits : !logits
  graph.output 1 "part" = %part : !part
  return
}

// -----

// An index out of range must still fail the run.
// CHECK-LABEL: func @main
// CHECK: graph.gather
!pair = !graph.tensor<[2], i64>
func.func @main() {
  %x = graph.constant !pair = dense<[0, 2]> : tensor<2xi64>
  %y = graph.gather %x, %x along 0 : (!pair, !pair) -> !pair
  graph.output 0 "y" = %y : !pair
  return
}
