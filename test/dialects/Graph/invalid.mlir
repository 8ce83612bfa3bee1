// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @loses_elements(%x: !graph.tensor<[2, 3], f32>) {
  // expected-error @+1 {{must keep the elements}}
  %y = graph.reshape %x : (!graph.tensor<[2, 3], f32>) -> !graph.tensor<[5], f32>
  return
}

// -----

func.func @repeats_a_long_axis(%x: !graph.tensor<[2], f32>) {
  // expected-error @+1 {{can repeat only an axis of size 1}}
  %y = graph.broadcast %x : (!graph.tensor<[2], f32>) -> !graph.tensor<[4], f32>
  return
}

// -----

func.func @computes_in_half(%x: f16) {
  // expected-error @+1 {{has element types that its function does not take}}
  %y = graph.elementwise add %x, %x : (f16, f16) -> f16
  return
}

// -----

func.func @misfit(%x: !graph.tensor<[2, 3], f32>) {
  // expected-error @+1 {{needs matrices that fit each other}}
  %y = graph.matmul %x, %x : (!graph.tensor<[2, 3], f32>, !graph.tensor<[2, 3], f32>) -> !graph.tensor<[2, 3], f32>
  return
}
