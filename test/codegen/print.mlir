// RUN: ingot-opt %s --print-cpp -o /dev/null | FileCheck %s

// Constants keep their bits, and operators their order.
// CHECK-LABEL: static void fill(Env &, int64_t n, float *__restrict buffer)
// CHECK-NEXT: buffer[n - (n + 1)] = 0.1f;
// CHECK-NEXT: buffer[(n + 1) * 1] = -0.0f;
// CHECK-NEXT: buffer[n] = FloatOfBits(int32_t{2139095040})
func.func private @fill(%n: index, %out: memref<?xf32>) {
  %one = arith.constant 1 : index
  %tenth = arith.constant 0.1 : f32
  %zero = arith.constant -0.0 : f32
  %infinity = arith.constant 0x7F800000 : f32
  %next = arith.addi %n, %one : index
  %before = arith.subi %n, %next : index
  memref.store %tenth, %out[%before] : memref<?xf32>
  %again = arith.addi %n, %one : index
  %scaled = arith.muli %again, %one : index
  memref.store %zero, %out[%scaled] : memref<?xf32>
  memref.store %infinity, %out[%n] : memref<?xf32>
  return
}

// Text from a model stays text.
// CHECK-LABEL: void Run(Env &env)
// CHECK: of_fc_weight = 64, // fc.weight (dense)
// CHECK: // Add 'a\x0A#error \x5C'
// CHECK-NEXT: Mark(env, 0, 3);
// CHECK-NEXT: fill(env, 3, At<float>(Weights(env), Offset::of_fc_weight));
// CHECK: FailValue(env, "\"); exit(1); //\012\?\?/", {});
func.func @main() {
  %three = arith.constant 3 : index
  %w = kernel.weight "fc.weight (dense)" at 64 bytes 12 : memref<?xf32>
  kernel.launch @fill(%three, %w) flops %three : index, memref<?xf32> loc("Add 'a\0A#error \\'")
  kernel.call FailValue text "\22); exit(1); //\0A??/"() : () -> ()
  return
}
