// RUN: ingot-opt --import=model=%S/Inputs/sums.onnxtxt /dev/null --schedule --lower-scalars --split-long-sums | FileCheck %s

// A short sum stays as it is.
// CHECK-LABEL: func.func private
// CHECK-NOT: segment
// CHECK: dim.for reduction {{.*}} from 0 to 100

// Lanes share the terms of a row.
// CHECK-LABEL: func.func private
// CHECK: dim.for sequential [[SEGMENT:segment[.0-9]*]]
// CHECK-NEXT: dim.for reduction {{.*}} from 2048*[[SEGMENT]] to min(

// Each lane takes a whole column.
// CHECK-LABEL: func.func private
// CHECK: dim.for sequential [[SEGMENT:segment[.0-9]*]]
// CHECK-NEXT: dim.for reduction {{.*}} from 64*[[SEGMENT]] to min(
