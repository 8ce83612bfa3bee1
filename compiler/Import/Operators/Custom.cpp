//===- Custom.cpp - Operators that the user writes in C -------------------===//

#include "compiler/Import/OperatorTable.h"
#include "runtime_support/api/abi.h"

using namespace ingot;

/// The last inputs, one for each output, only declare its type and shape.
static void importCall(Node &n, GraphBuilder &b) {
  StringRef function = n.getString("function");
  if (function.empty() || !llvm::all_of(function, [](char c) {
        return llvm::isAlnum(c) || c == '_';
      }))
    n.fail("needs a function name of letters, digits and underscores");
  if (n.getNumResults() == 0 || n.getNumInputs() < n.getNumResults())
    n.fail("needs a last input for each output, with its type and shape");

  size_t count = n.getNumInputs() - n.getNumResults();
  SmallVector<Expr> tensors = n.inputs();
  Shape layout = {b.dim(int64_t(count))};
  for (Expr tensor : tensors) {
    if (tensor.getRank() > INGOT_MAX_RANK)
      n.fail("takes tensors of rank " + Twine(int(INGOT_MAX_RANK)) +
             " at most");
    layout.append({b.dim(int64_t(tensor.getType())), b.dim(tensor.getRank())});
    llvm::append_range(layout, tensor.getShape());
  }

  SmallVector<CallArgument> arguments = {layout};
  llvm::append_range(arguments, ArrayRef(tensors).take_front(count));
  SmallVector<Type> types;
  for (Expr like : ArrayRef(tensors).drop_front(count))
    types.push_back(b.getTensorType(like.getType(), like.getShape()));
  GraphBuilder::Exprs results = b.call(rt::Function::CallCustom, arguments,
                                       types, b.getStringAttr(function));
  for (auto [index, result] : llvm::enumerate(results))
    n.setResult(index, result, result.getType());
}

namespace ingot {
void addCustomOperators(OperatorTable &table) {
  table.add("ai.ingot.Call", importCall)
      .note("Calls a C function: see [custom operators](custom-operators.md).");
}
} // namespace ingot
