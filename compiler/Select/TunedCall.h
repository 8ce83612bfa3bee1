//===- TunedCall.h - What a tuned kernel takes on ---------------*- C++ -*-===//
//
// The runtime has hand-tuned kernels for products, convolutions and attention.
// Each reads strided operands in place, and hands its finished tiles to an
// epilogue: generated code for the operations that follow.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_SELECT_TUNEDCALL_H
#define INGOT_COMPILER_SELECT_TUNEDCALL_H

#include "compiler/Select/Epilogue.h"

namespace ingot {

/// Matrices in a stored tensor. Offsets and strides count elements.
struct StridedMatrices {
  Value base;
  Dim offset;
  Shape batchStrides;
  Dim rowStride, columnStride;
};

class CallBuilder;
struct TunedCall;

/// Tells whether a tensor is stored although it may be a view.
using IsStored = function_ref<bool(Value)>;

/// A file of `Kernels` defines each, and TunedCall.cpp lists them.
struct TunedKernel {
  StringLiteral name;
  /// Takes a product or a convolution.
  bool (*applies)(Operation *op);
  void (*build)(CallBuilder &builder);
  /// Fills the call's `operands`, given the anchor's first as the kernel takes
  /// it. Without this, that is the only one, and is dense.
  void (*findOperands)(GraphBuilder &b, TunedCall &call, Value input,
                       IsStored isStored) = nullptr;
  /// Whether the rows of a tile are neighbours, and its columns a stride apart.
  bool transposesTiles = false;
};

struct TunedCall {
  /// How many batch axes the runtime's kernels take.
  static constexpr size_t batchRank = 3;

  const TunedKernel *kernel = nullptr;
  /// The product or convolution; for attention, the second product.
  Operation *anchor = nullptr;
  Epilogue epilogue;
  /// Only for attention: from the first product to the softmax.
  Epilogue scores;
  graph::SoftmaxOp softmax;
  /// Whether the model replaces NaN in the softmax by 0.
  bool zeroNanRows = false;
  /// As the runtime's Attention takes it.
  int64_t probes = 0;

  Shape batch;
  /// Most convolutions have only the base of their dense input.
  SmallVector<StridedMatrices, 3> operands;
  /// Only for the integer kernels: the zero point of the input, or null for 0.
  Value zero;
  /// All the operations that the call stands for, in order.
  SmallVector<Operation *> operations;
};

/// The calls of attention, which spans two products and so is found first. Adds
/// their operations to `taken`.
std::vector<TunedCall> findAttention(GraphBuilder &b, Block &entry,
                                     DenseSet<Operation *> &taken);

std::vector<TunedCall> findTunedCalls(GraphBuilder &b, Block &entry);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_TUNEDCALL_H
