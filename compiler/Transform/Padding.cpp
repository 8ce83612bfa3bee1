//===- Padding.cpp - Zeros where a mask has them --------------------------===//

#include "compiler/Transform/Padding.h"

#include "compiler/Builder/Expr.h"
#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Optimize/Padding/TokenAxes.h"

using namespace ingot;

static Expr findMask(GraphBuilder &b, const Signature &signature,
                     StringRef name) {
  for (auto input : b.getBlock()->getOps<graph::InputOp>())
    if (input.getName() == name && input.getType().getRank() == 2)
      return b.wrap(input);
  std::vector<std::string> names;
  for (const Port &port : signature.inputs)
    if (port.shape.size() == 2)
      names.push_back(port.name);
  throw FileError("--padding names '" + name +
                  "', but the model's inputs of shape [batch, length] are " +
                  listNames(names));
}

/// The axes of `tensor` for the batch and for the tokens, if it has both.
static std::optional<std::pair<int64_t, int64_t>>
findAxes(const TokenAxes &axes, Expr tensor) {
  Shape shape = tensor.getShape();
  const auto *token = llvm::find(shape, axes.length);
  // A constant may as well be the number of features.
  if (axes.length.getConstant() && !axes.length.is(1)) {
    const TokenLayout *layout = axes.lookup(tensor);
    if (!layout)
      return std::nullopt;
    token =
        shape.begin() + (llvm::find_if(layout->axes, TokenLayout::isTokens) -
                         layout->axes.begin());
  }
  for (const Dim &size : shape)
    if (token != shape.end() && &size != token && size == axes.batch)
      return std::pair(&size - shape.begin(), token - shape.begin());
  return std::nullopt;
}

void ingot::zeroPadding(GraphBuilder &b, const Signature &signature,
                        StringRef name, MutableArrayRef<Datum> results) {
  b.setLoc(NameLoc::get(b.getStringAttr("--padding " + name)));
  Expr mask = findMask(b, signature, name);
  TokenAxes axes(b, *b.getBlock(), mask.getSize(0), mask.getSize(1));
  Expr isReal = mask.getType() == DType::Bool ? mask : ne(mask, 0.0);
  for (Datum &result : results) {
    Expr tensor = result.tensor;
    if (!tensor || tensor.getType() == DType::String)
      continue;
    if (auto found = findAxes(axes, tensor)) {
      auto [batch, token] = *found;
      Shape shape(tensor.getRank(), b.dim(1));
      shape[batch] = axes.batch;
      shape[token] = axes.length;
      Expr marks = batch < token ? isReal : b.transpose(isReal, {1, 0});
      result.tensor =
          select(b.reshape(marks, shape), tensor, b.splat(tensor.getType(), 0));
    }
  }
}
