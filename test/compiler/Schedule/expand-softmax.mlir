// RUN: ingot-opt %s --expand-softmax | FileCheck %s

// The softmax between two products stays for the attention kernel.
// CHECK: graph.matmul
// CHECK-NEXT: graph.softmax
// CHECK-NEXT: graph.matmul
// CHECK-NEXT: graph.reduce {{.*}} max [1]
// CHECK: graph.elementwise exp
// CHECK-NEXT: graph.reduce {{.*}} add [1]
// CHECK-NOT: graph.softmax
!x = !graph.tensor<[N, N], f32>
func.func @main() {
  dim.parameter 0 as N
  %x = graph.input 0 "x" : !x
  %scores = graph.matmul %x, %x : (!x, !x) -> !x
  %weights = graph.softmax %scores : (!x) -> !x
  %mixed = graph.matmul %weights, %x : (!x, !x) -> !x
  %y = graph.softmax %mixed : (!x) -> !x
  graph.output 0 "y" = %y : !x
  return
}
