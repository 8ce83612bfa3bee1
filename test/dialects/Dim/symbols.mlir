// RUN: ingot-opt %s --split-input-file --verify-symbols --verify-diagnostics | ingot-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
// CHECK: dim.parameter 0 as N from 1 to 8
// CHECK: dim.require N <= 4, "takes {} rows"
// CHECK: dim.for reduction k.0 from 0 to 2*N carry(
func.func @round_trip(%zero: i64) {
  dim.parameter 0 as N from 1 to 8
  dim.require N <= 4, "takes {} rows" [N]
  %sum = dim.for reduction k.0 from 0 to N + N carry(%x = %zero) -> (i64) {
    %k = dim.value k.0 : i64
    %next = graph.elementwise add %x, %k : (i64, i64) -> i64
    dim.yield %next : i64
  }
  return
}

// -----

func.func @index_after_its_loop() {
  dim.for parallel i.0 from 0 to 4 {
    dim.yield
  }
  // expected-error @+1 {{uses the unbound symbol "i.0"}}
  %i = dim.value i.0 : index
  return
}

// -----

func.func @hidden(%n: index) {
  dim.parameter 0 as N
  // expected-error @+1 {{binds "N" again}}
  dim.bind %n as N : index
  return
}
