//===- Structure.cpp - Values taken apart for a region's boundary ---------===//

#include "compiler/Import/Control/Structure.h"

#include "compiler/Builder/Axes.h"

using namespace ingot;

Structure::Structure(const Datum &datum) {
  Container container = Container::of(datum);
  kind = container.kind;
  type = container.sequence.getType();
  const auto &items = container.sequence.getItems();
  if (items)
    ranks = llvm::map_to_vector(*items, [](Expr x) { return x.getRank(); });
  if (kind == ValueKind::Tensor)
    lowestRank = container.rank ? container.lowestRank : ranks->front();
}

std::string Structure::describe() const {
  return (holdsSequence(kind) ? "a sequence of " : "a tensor of ") +
         getName(type).str();
}

bool Structure::include(const Structure &other, GraphBuilder &b) {
  if (type != other.type || holdsSequence(kind) != holdsSequence(other.kind))
    b.fail("gives " + describe() + " on one path and " + other.describe() +
           " on another");
  if (kind == ValueKind::Tensor && other.kind == kind) {
    int64_t &highestRank = ranks->front();
    std::pair before(lowestRank, highestRank);
    lowestRank = std::min(lowestRank, other.lowestRank);
    highestRank = std::max(highestRank, other.ranks->front());
    if (highestRank > maxRank)
      b.fail("carries a tensor that can gain more than " + Twine(maxRank) +
             " axes");
    return before != std::pair(lowestRank, highestRank);
  }
  if (mixesRanks() || other.mixesRanks())
    b.fail("gives an optional on one path, and a tensor of varying rank on "
           "another");
  bool changed = false;
  if (isOptional(other.kind) && !isOptional(kind)) {
    kind = other.kind;
    changed = true;
  }
  if (ranks && ranks != other.ranks) {
    ranks.reset();
    changed = true;
  }
  return changed;
}

SmallVector<Part> Structure::split(GraphBuilder &b, const Datum &datum) const {
  if (Structure(*this).include(Structure(datum), b))
    b.fail("carries a value whose rank or length cannot be worked out");
  Container container = Container::of(datum);
  SmallVector<Part> parts;
  const auto &items = container.sequence.getItems();
  if (mixesRanks()) {
    Expr tensor = items->front();
    Dim rank = container.rank ? container.rank : b.dim(tensor.getRank());
    Shape ones(ranks->front() - tensor.getRank(), b.dim(1));
    return {{b.reshape(tensor, join(ones, tensor.getShape())), {}},
            {b.sizes({rank}), {}}};
  }
  if (ranks && items)
    for (Expr item : *items)
      parts.push_back({item, {}});
  else
    parts.push_back({{}, container.sequence});
  if (isOptional(kind))
    parts.push_back(
        {container.isPresent ? container.isPresent : b.splat(DType::Bool, 1),
         {}});
  return parts;
}

Datum Structure::assemble(GraphBuilder &b, ArrayRef<Part> parts) const {
  if (mixesRanks()) {
    Dim rank = b.bind(parts[1].tensor[{b.dim(0)}], b.dim(lowestRank),
                      b.dim(ranks->front()), rankRole);
    Sequence item = Sequence::ofItems(b, type, parts[0].tensor);
    return Container{kind, item, {}, rank, lowestRank}.toDatum();
  }
  Expr isPresent = isOptional(kind) ? parts.consume_back().tensor : Expr();
  auto tensors =
      llvm::map_to_vector(parts, [](const Part &part) { return part.tensor; });
  Sequence sequence = !parts.empty() && parts.front().sequence
                          ? *parts.front().sequence
                          : Sequence::ofItems(b, type, tensors);
  return Container{kind, sequence, isPresent}.toDatum();
}
