// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @misspelt_kernel(%n: index) {
  // expected-error @+1 {{custom op 'rt.matmul_paked' is unknown}}
  rt.matmul_paked(%n) : index {}
  return
}

// -----

func.func @misspelt_function(%n: index) {
  // expected-error @+1 {{the runtime has no function Alocate}}
  %bytes = kernel.call Alocate(%n) : (index) -> memref<?xi8>
  return
}

// -----

func.func @wrong_signature(%n: index) {
  // expected-error @+1 {{does not suit the signature of Release}}
  kernel.call Release(%n) : (index) -> ()
  return
}

// -----

!f = memref<?xf32>
!b = memref<?xi8>
func.func @bytes_for_floats(%n: index, %f: !f, %b: !b) {
  // expected-error @+1 {{operand #3 must be 1D memref of 32-bit float values}}
  rt.matmul_packed(%n, %n, %n, %b, %n, %f, %b) : index, index, index, !b, index, !f, !b {}
  return
}

// -----

!f = memref<?xf32>
!b = memref<?xi8>
func.func @no_epilogue(%n: index, %f: !f, %b: !b) {
  // expected-error @+1 {{needs either a plain epilogue or a region}}
  rt.matmul_packed(%n, %n, %n, %f, %n, %f, %b) : index, index, index, !f, index, !f, !b {}
  return
}
