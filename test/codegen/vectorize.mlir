// RUN: ingot-opt %s --vectorize | FileCheck %s

// CHECK-LABEL: func private @whole_vectors
// CHECK: vector.load
// CHECK-NOT: vector.create_mask
func.func private @whole_vectors(%x: memref<?xf32>, %y: memref<?xf32>) {
  dim.for parallel i.0 from 0 to 32*N {
    %i = dim.value i.0 : index
    %v = memref.load %x[%i] : memref<?xf32>
    memref.store %v, %y[%i] : memref<?xf32>
    dim.yield
  }
  return
}

// Padding is a mask on the load, and one body serves the whole vectors and the rest.
// CHECK-LABEL: func private @padded
// CHECK: scf.for
// CHECK: kernel.lanes
// CHECK: vector.create_mask
// CHECK: kernel.load_strided
// CHECK: arith.select
// CHECK: vector.maskedstore
// CHECK-NOT: kernel.load_strided
func.func private @padded(%x: memref<?xf32>, %y: memref<?xf32>) {
  dim.for parallel i.0 from 0 to N {
    %inside = dim.test i.0 >= 3 : i1
    %v = scf.if %inside -> f32 {
      %at = dim.value 2*i.0 - 6 : index
      %read = memref.load %x[%at] : memref<?xf32>
      scf.yield %read : f32
    } else {
      %zero = arith.constant 0.0 : f32
      scf.yield %zero : f32
    }
    %i = dim.value i.0 : index
    memref.store %v, %y[%i] : memref<?xf32>
    dim.yield
  }
  return
}

// A sum down the columns keeps a vector of sums, with no reduction across lanes.
// CHECK-LABEL: func private @columns
// CHECK: dim.for sequential k.1 {{.*}} -> (vector<[1]xf32>)
// CHECK-NOT: vector.reduction
func.func private @columns(%x: memref<?xf32>, %y: memref<?xf32>, %zero: f32) {
  dim.for parallel i.0 from 0 to N {
    %sum = dim.for reduction k.1 from 0 to K carry(%s = %zero) -> (f32) {
      %at = dim.value N*k.1 + i.0 : index
      %v = memref.load %x[%at] : memref<?xf32>
      %next = arith.addf %s, %v : f32
      dim.yield %next : f32
    }
    %i = dim.value i.0 : index
    memref.store %sum, %y[%i] : memref<?xf32>
    dim.yield
  }
  return
}

// CHECK-LABEL: func private @wide
// CHECK: vector.maskedload {{.*}} into vector<[1]xi64>
func.func private @wide(%x: memref<?xi64>, %y: memref<?xi64>) {
  dim.for parallel i.0 from 0 to N {
    %i = dim.value i.0 : index
    %v = memref.load %x[%i] : memref<?xi64>
    memref.store %v, %y[%i] : memref<?xi64>
    dim.yield
  }
  return
}

// A long chain in each turn takes bundles.
// CHECK-LABEL: func private @chain
// CHECK: kernel.apply BundleLanes
// CHECK: math.tanh {{.*}} : vector<[2]xf32>
// CHECK: vector.maskedstore {{.*}} vector<[2]xf32>
func.func private @chain(%x: memref<?xf32>, %y: memref<?xf32>) {
  dim.for parallel i.0 from 0 to 16*N {
    %i = dim.value i.0 : index
    %v = memref.load %x[%i] : memref<?xf32>
    %w = math.tanh %v : f32
    memref.store %w, %y[%i] : memref<?xf32>
    dim.yield
  }
  return
}

// Bundles have no strided loads.
// CHECK-LABEL: func private @strided_chain
// CHECK: math.tanh {{.*}} : vector<[1]xf32>
func.func private @strided_chain(%x: memref<?xf32>, %y: memref<?xf32>) {
  dim.for parallel i.0 from 0 to N {
    %at = dim.value 2*i.0 : index
    %v = memref.load %x[%at] : memref<?xf32>
    %w = math.tanh %v : f32
    %i = dim.value i.0 : index
    memref.store %w, %y[%i] : memref<?xf32>
    dim.yield
  }
  return
}
