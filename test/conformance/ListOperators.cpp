//===- ListOperators.cpp - Prints the operator table as JSON --------------===//

#include "compiler/Import/OperatorTable.h"
#include "llvm/Support/JSON.h"

int main() {
  llvm::json::Object operators;
  for (const auto &[name, entry] : ingot::OperatorTable::get().getAll())
    operators[name] =
        llvm::json::Object{{"scalar", entry.isScalar}, {"note", entry.remark}};
  llvm::outs() << llvm::json::Value(std::move(operators)) << "\n";
  return 0;
}
