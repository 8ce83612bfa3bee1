//===- Dim.cpp - A formula that parses prints as one that parses to it ----===//

#include "dialects/Dim/DimDialect.h"
#include "mlir/AsmParser/AsmParser.h"
#include "test/fuzz/Fuzz.h"

using namespace ingot;

void fuzz(StringRef input) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<DimDialect>();
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  for (StringRef kind : {"#dim.expr<", "#dim.cond<"}) {
    // MLIR's own brackets would lead into its parsers.
    if (input.find_first_of("#!{}[]") != StringRef::npos)
      return;
    Attribute parsed = parseAttribute((kind + input + ">").str(), &context);
    if (!parsed)
      continue;
    std::string printed;
    llvm::raw_string_ostream(printed) << parsed;
    require(parseAttribute(printed, &context) == parsed);
  }
}
