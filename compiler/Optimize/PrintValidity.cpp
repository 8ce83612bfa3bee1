//===- PrintValidity.cpp - The conditions of validity, for tests ----------===//

#include "compiler/Conditions/Validity.h"
#include "compiler/Optimize/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_PRINTVALIDITY
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;

namespace {

struct PrintValidityPass : ingot::impl::PrintValidityBase<PrintValidityPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    Validity validity(getOperation());
    raw_ostream &os = llvm::outs();
    auto print = [&](StringRef label, ArrayRef<Condition> conditions) {
      for (const Condition &condition : conditions)
        os << label << ": " << condition.cond.str() << " ("
           << condition.getNode() << ")\n";
    };
    print("condition", validity.conditions);
    print("limit", validity.limits);
    print("deferred", validity.deferred);
    if (validity.contradiction)
      print("contradiction", *validity.contradiction);
    for (Symbol dimension : validity.empty)
      os << "empty: " << dimension.getValue() << "\n";

    Example example = findExample(validity);
    os << "example: ";
    if (example.sizes)
      llvm::interleaveComma(*example.sizes, os);
    else
      os << (example.impossible ? "none exists" : "none found");
    os << "\n";
  }
};

} // namespace
