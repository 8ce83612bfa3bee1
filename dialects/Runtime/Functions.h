//===- Functions.h - The table of the runtime's functions -------*- C++ -*-===//

#ifndef INGOT_DIALECTS_RUNTIME_FUNCTIONS_H
#define INGOT_DIALECTS_RUNTIME_FUNCTIONS_H

#include "mlir/IR/OpImplementation.h"

namespace ingot {
using namespace mlir;

namespace rt {

enum class Function : uint8_t {
#define INGOT_FUNCTION(name, ...) name,
#include "dialects/Runtime/Functions.def"
};

/// What a function takes or gives.
enum class Kind : uint8_t {
  Nothing,
  Int,
  /// A constant, as the argument of the function's template.
  Case,
  Truth,
  /// A scalar or a vector.
  Number,
  /// All the integers that follow, in braces.
  Sizes,
  /// A buffer that is only read, and one that may be written.
  In,
  Out,
  /// All the buffers that follow: inputs, and then results.
  Tensors,
  List,
  /// These three are the call's text: a format, the name of the ONNX node, and
  /// the NAME of the user's `ingot_op_NAME`.
  Message,
  Node,
  Operator,
  /// The call's region.
  Callback
};

enum Trait : uint16_t {
  /// It only asks the environment for something that never changes.
  Query = 1 << 0,
  /// It writes nothing but its results, and cannot fail.
  Pure = 1 << 1,
  /// It fails the run, or asks whether that has failed.
  Fails = 1 << 2,
  ShapesOutput = 1 << 3,
  /// Its time grows with a tensor, so a profile has a row for it.
  Timed = 1 << 4,
  /// It is for `kernel.apply`, and takes the environment only if it is checked:
  /// to record an overflow, which matters only if the result does.
  Arithmetic = 1 << 5,
  Checked = 1 << 6,
  OnVectors = 1 << 7,
  /// It waits on its own results, and also takes a bundle of vectors.
  LongChain = 1 << 8,
  /// Its last operand is scratch, which a `graph.call` leaves out. The last
  /// input there is the bytes for each thread.
  HasScratch = 1 << 9,
  /// It also works with no bytes of that, as on a target without room, and then
  /// does not read the table before them.
  CanSpareScratch = 1 << 10
};

struct FunctionInfo {
  /// `header` is a path in the runtime, or empty for what is always included.
  StringRef name, header;
  unsigned traits;
  Kind result;
  SmallVector<Kind, 4> parameters;

  bool has(Trait trait) const { return traits & trait; }
  bool takes(Kind kind) const { return llvm::is_contained(parameters, kind); }
  /// The operands for each parameter. Empty unless they suit the parameters.
  std::optional<SmallVector<ValueRange>> assign(ValueRange operands) const;
};

const FunctionInfo &getInfo(Function function);
std::optional<Function> findFunction(StringRef name);
bool isFunction(Attribute attribute);

} // namespace rt

/// For `custom<Callee>`.
void printCallee(OpAsmPrinter &printer, Operation *, IntegerAttr callee);
ParseResult parseCallee(AsmParser &parser, IntegerAttr &callee);

} // namespace ingot

#endif // INGOT_DIALECTS_RUNTIME_FUNCTIONS_H
