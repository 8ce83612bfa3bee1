// RUN: ingot-opt %s --extract-plan | FileCheck %s

// Conditions on dimensions move to @plan; one on data stays where it is.
// CHECK-LABEL: func @plan
// CHECK: dim.require N <= 64
// CHECK: dim.value 2*N {checked}
// CHECK: kernel.call SetOutputShape
// CHECK-NOT: dim.require
// CHECK-LABEL: func @main
// CHECK-NOT: N <= 64
// CHECK: dim.require {{.*}}n.0
// CHECK-NOT: OutputShape
func.func @main() {
  dim.parameter 0 as N
  dim.require N <= 64, "has 64 positions" []
  %port = dim.value 0 : index
  %count = kernel.call IsInputPresent(%port) : (index) -> i64
  dim.bind %count as n.0 from 0 to N : i64
  dim.require n.0 >= 1, "needs a match" []
  %output = dim.value 0 : index
  %size = dim.value 2*n.0 : index
  kernel.call BoundOutputShape(%output, %size) : (index, index) -> ()
  return
}
