// RUN: ingot-opt %s --split-input-file --simplify-sizes | FileCheck %s

// An equality reaches the types before it, but not its own message.
// CHECK-LABEL: func @main
// CHECK: graph.input 0 "mask" : !graph.tensor<[P + S], f32>
// CHECK: dim.require T == P + S, "adds {} to {}"{{ ?}}[T, P + S]
// CHECK-NOT: dim.require
// CHECK: return
func.func @main() {
  dim.parameter 0 as S
  dim.parameter 1 as T
  dim.parameter 2 as P
  %mask = graph.input 0 "mask" : !graph.tensor<[T], f32>
  dim.require P + S == T, "adds {} to {}" [T, P + S]
  dim.require 2*T == 2*P + 2*S, "says it again" []
  dim.require S <= T, "follows" []
  graph.output 0 "y" = %mask : !graph.tensor<[T], f32>
  return
}

// -----

// The first condition to fail names the node, so a later, stricter one removes
// none. Empty inputs stay valid.
// CHECK-LABEL: func @main
// CHECK: dim.require S <= 128
// CHECK-NEXT: dim.require S <= 64,
// CHECK-NEXT: dim.require N == 0 or S mod 2 == 0
func.func @main() {
  dim.parameter 0 as N
  dim.parameter 1 as S
  dim.require S <= 128, "first" []
  dim.require min(S, 64) == S or S == 1, "second" []
  dim.require N == 0 or S mod 2 == 0, "third" []
  return
}

// -----

// What a branch learns stays in it.
// CHECK-LABEL: func @main
// CHECK: graph.input 0 "x" : !graph.tensor<[A, B], f32>
// CHECK: scf.if
// CHECK-NEXT: dim.require A == B, "inside"
// CHECK-NEXT: }
// CHECK-NEXT: dim.require A >= 4, "outside"
func.func @main() {
  dim.parameter 0 as A
  dim.parameter 1 as B
  %x = graph.input 0 "x" : !graph.tensor<[A, B], f32>
  %large = dim.test A >= 8 : i1
  scf.if %large {
    dim.require A == B, "inside" []
    dim.require B >= 6, "follows from the test and the equality" []
  }
  dim.require A >= 4, "outside" []
  graph.output 0 "y" = %x : !graph.tensor<[A, B], f32>
  return
}
