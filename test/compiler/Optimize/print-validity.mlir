// RUN: ingot-opt %s --split-input-file --print-validity -o /dev/null | FileCheck %s --match-full-lines

// A later condition shortens an earlier one, or makes it needless.
// CHECK: condition: (H//4)*(W//4) == 64 (Reshape)
// CHECK-NEXT: condition: N == 1 (Concat)
// CHECK-NEXT: example: 1, 4, 256
func.func @main() {
  dim.parameter 0 as N
  dim.parameter 1 as H
  dim.parameter 2 as W
  dim.require H >= 4 and W >= 4, "" [] loc("Conv")
  dim.require N*(H floordiv 4)*(W floordiv 4) == 64, "" [] loc("Reshape")
  dim.require N == 1, "" [] loc("Concat")
  return
}

// -----

// Empty inputs are left aside, and so are limits that the conditions imply.
// CHECK-NEXT: condition: S == T (MatMul)
// CHECK-NEXT: condition: S <= 64 (Add)
// CHECK-NEXT: limit: N <= 2147483647 (Cast)
// CHECK-NEXT: deferred: N == 2 (Split)
// CHECK-NEXT: example: 1, 1, 1
func.func @main() {
  dim.parameter 0 as N
  dim.parameter 1 as S
  dim.parameter 2 as T
  dim.require N <= 2147483647 and S <= 2147483647, "" [] {limit} loc("Cast")
  dim.require N ne 0, "" [] loc("Reshape")
  dim.require N*S == N*T, "" [] loc("MatMul")
  dim.require S <= 64, "" [] loc("Add")
  %long = dim.test S >= 8 : i1
  scf.if %long {
    dim.require N == 2, "" [] loc("Split")
  }
  return
}

// -----

// The levels of a network add up to one remainder.
// CHECK-NEXT: condition: H % 8 == 0 (Deep)
// CHECK-NEXT: condition: W % 32 >= 25 or W % 32 == 0 (Deep)
// CHECK-NEXT: example: 8, 25
func.func @main() {
  dim.parameter 0 as H
  dim.parameter 1 as W
  dim.require 2*(H floordiv 8) == H floordiv 4, "" [] loc("Deep")
  dim.require 2*((W + 31) floordiv 32) == (W + 15) floordiv 16, "" [] loc("Deep")
  dim.require 2*(H floordiv 4) == H floordiv 2, "" [] loc("Middle")
  dim.require 2*((W + 15) floordiv 16) == (W + 7) floordiv 8, "" [] loc("Middle")
  dim.require 2*(H floordiv 2) == H, "" [] loc("Top")
  return
}

// -----

// CHECK-NEXT: condition: S == 0 (Reshape)
// CHECK-NEXT: empty: S
// CHECK-NEXT: example: 1, 0
func.func @main() {
  dim.parameter 0 as N
  dim.parameter 1 as S
  dim.require 43*N*S == 44*N*S, "" [] loc("Reshape")
  return
}

// -----

// Only trying the sizes shows that none is a multiple.
// CHECK-NEXT: condition: (N*S) % 25 == 0 (Reshape)
// CHECK-NEXT: example: none exists
func.func @main() {
  dim.parameter 0 as N from 2 to 4
  dim.parameter 1 as S from 11 to 14
  dim.require (N*S) mod 25 == 0, "" [] loc("Reshape")
  return
}

// -----

// CHECK-NEXT: condition: S <= 64 (Add)
// CHECK-NEXT: contradiction: S >= 100 (Conv)
// CHECK-NEXT: example: none exists
func.func @main() {
  dim.parameter 0 as S
  dim.require S <= 64, "" [] loc("Add")
  dim.require S mod 2 == 0, "" [] loc("Beside the point")
  dim.require S >= 100, "" [] loc("Conv")
  return
}
