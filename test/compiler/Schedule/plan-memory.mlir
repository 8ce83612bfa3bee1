// RUN: ingot-opt %s --split-input-file --plan-memory | FileCheck %s

// The third buffer takes the place of the first, which is dead by then.
// CHECK: kernel.workspace = {bound = #dim.expr<1536>, bytes = #dim.expr<192*N>,
// CHECK: kernel.call Workspace
// CHECK: dim.value 0
// CHECK-NEXT: kernel.view
// CHECK: dim.value 128*N
// CHECK-NEXT: kernel.view
// CHECK: dim.value 0
// CHECK-NEXT: kernel.view
func.func @main() {
  dim.parameter 0 as N from 1 to 8
  %a = kernel.alloc 128*N : memref<?xf32>
  %b = kernel.alloc 64*N : memref<?xf32>
  kernel.call CallCustom text "step"(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  %c = kernel.alloc 128*N : memref<?xf32>
  kernel.call CallCustom text "step"(%b, %c) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}

// -----

// A bound that can be huge is planned only up to a modest size.
// CHECK: kernel.workspace = {allocates, at_most = #dim.expr<16777216>
// CHECK: kernel.call AllocateIfLarger
// CHECK: kernel.call CallCustom
// CHECK-NEXT: kernel.call ReleaseIfLarger
func.func @main() {
  dim.parameter 0 as N
  %port = dim.value 0 : index
  %count = kernel.call IsInputPresent(%port) : (index) -> i64
  dim.bind %count as found.0 from 0 to N : i64
  %a = kernel.alloc 64*found.0*found.0 : memref<?xf32>
  kernel.call CallCustom text "step"(%a) : (memref<?xf32>) -> ()
  return
}

// -----

// A size from the data is planned at its bound; without one it is allocated.
// CHECK: kernel.workspace = {allocates, bound = #dim.expr<512>, bytes = #dim.expr<64*N>
// CHECK: kernel.call Allocate
// CHECK: kernel.call CallCustom
// CHECK-NEXT: kernel.call Release
func.func @main() {
  dim.parameter 0 as N from 0 to 8
  %port = dim.value 0 : index
  %count = kernel.call IsInputPresent(%port) : (index) -> i64
  dim.bind %count as bounded.0 from 0 to N : i64
  dim.bind %count as free.1 from 0 : i64
  %a = kernel.alloc 64*bounded.0 : memref<?xf32>
  %b = kernel.alloc 64*free.1 : memref<?xf32>
  kernel.call CallCustom text "step"(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}
