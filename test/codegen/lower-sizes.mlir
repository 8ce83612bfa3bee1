// RUN: ingot-opt %s --lower-sizes | FileCheck %s --implicit-check-not=' dim.'

// CHECK-LABEL: func @plan
// CHECK: kernel.call Parameter({{.*}} {kernel.name = "N"}
// CHECK: scf.if
// CHECK: kernel.call FailShape text "Reshape '{{[{][{]}}odd}' takes {} rows; it needs N <= 64, but N = {}"
// CHECK-NEXT: kernel.exit
// CHECK: kernel.apply CheckedMul
// CHECK: scf.for
// CHECK: arith.muli
func.func @plan() {
  dim.parameter 0 as N
  dim.require N <= 64, "takes {} rows" [2*N] loc("Reshape '{odd}'")
  %bytes = dim.value 4*N {checked} : index
  dim.for sequential i.0 from 0 to N {
    %at = dim.value N*i.0 : index
    dim.yield
  }
  return
}
