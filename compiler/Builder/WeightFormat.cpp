//===- WeightFormat.cpp - Weights that are stored narrower than float32 ---===//

#include "compiler/Builder/WeightFormat.h"

using namespace ingot;
using namespace ingot::graph;

constexpr StringLiteral attributeName = "stored_as";
constexpr StringLiteral kindNames[] = {"f16", "bf16", "blocks", "pairs"};

std::optional<WeightFormat> ingot::getWeightFormat(ConstantOp constant) {
  auto entries = constant->getAttrOfType<DictionaryAttr>(attributeName);
  auto name = entries ? entries.getAs<StringAttr>("kind") : nullptr;
  if (!name || !llvm::is_contained(kindNames, name.getValue()))
    return std::nullopt;
  auto getInteger = [&](StringRef key) {
    auto value = entries.getAs<IntegerAttr>(key);
    return value ? value.getInt() : 0;
  };
  return WeightFormat{static_cast<WeightFormat::Kind>(
                          llvm::find(kindNames, name.getValue()) - kindNames),
                      getInteger("bits"),
                      getInteger("block_rows"),
                      getInteger("mantissa_bits"),
                      entries.getAs<StringAttr>("values"),
                      entries.getAs<StringAttr>("scales"),
                      entries.getAs<StringAttr>("zeros"),
                      entries.contains("centered"),
                      entries.contains(roundsInputAttribute)};
}

void ingot::setWeightFormat(ConstantOp constant, const WeightFormat &format) {
  Builder b(constant.getContext());
  NamedAttrList entries;
  entries.set("kind",
              b.getStringAttr(kindNames[static_cast<int>(format.kind)]));
  if (format.kind == WeightFormat::Kind::Blocks) {
    entries.set("bits", b.getI64IntegerAttr(format.bits));
    entries.set("block_rows", b.getI64IntegerAttr(format.blockRows));
  }
  if (format.mantissaBits > 0)
    entries.set("mantissa_bits", b.getI64IntegerAttr(format.mantissaBits));
  if (format.values) {
    entries.set("values", format.values);
    entries.set("scales", format.scales);
    entries.set("zeros", format.zeros);
  }
  if (format.roundsInput)
    entries.set(roundsInputAttribute, b.getUnitAttr());
  if (format.roundsInput && format.isCentered)
    entries.set("centered", b.getUnitAttr());
  constant->setAttr(attributeName, entries.getDictionary(b.getContext()));
}

constexpr StringLiteral bfloatProducts = "ingot.bfloat_products";

void ingot::allowBfloatProducts(ModuleOp module) {
  module->setAttr(bfloatProducts, UnitAttr::get(module.getContext()));
}

bool ingot::allowsBfloatProducts(Operation *op) {
  return op->getParentOfType<ModuleOp>()->hasAttr(bfloatProducts);
}
