// RUN: ingot-opt %s --remove-dead-code | FileCheck %s

// A symbol lives on in a condition, and a cell only if something live reads it.
// CHECK-LABEL: func @main
// CHECK: dim.bind %{{.*}} as checked.0
// CHECK-NOT: unused.1
// CHECK: dim.require checked.0
// CHECK-NEXT: %[[LIVE:.*]] = graph.cell
// CHECK-NEXT: graph.assign %[[LIVE]]
// CHECK-NEXT: dim.for
// CHECK-NEXT: graph.snapshot %[[LIVE]]
// CHECK-NEXT: graph.elementwise neg
// CHECK-NEXT: graph.assign %[[LIVE]]
// CHECK-NOT: graph.elementwise
// CHECK: graph.output
!t = !graph.tensor<[2], i64>
!cell = !graph.cell<[2], i64>
func.func @main() {
  %x = graph.input 0 "x" : !t
  %first = graph.read %x[0] : !t -> i64
  dim.bind %first as checked.0 : i64
  %second = graph.read %x[1] : !t -> i64
  dim.bind %second as unused.1 : i64
  dim.require checked.0 >= 0, "needs a count" []
  %live = graph.cell : !cell
  %dead = graph.cell : !cell
  graph.assign %live[0] = %x : !cell, !t
  graph.assign %dead[0] = %x : !cell, !t
  dim.for sequential i.2 from 0 to 3 {
    %a = graph.snapshot %live : (!cell) -> !t
    %b = graph.elementwise neg %a : (!t) -> !t
    graph.assign %live[0] = %b : !cell, !t
    %c = graph.snapshot %dead : (!cell) -> !t
    %d = graph.elementwise add %c, %b : (!t, !t) -> !t
    graph.assign %dead[0] = %d : !cell, !t
    dim.yield
  }
  %y = graph.snapshot %live : (!cell) -> !t
  graph.output 0 "y" = %y : !t
  return
}
