//===- DimFixture.h - Formulas from text, for tests -------------*- C++ -*-===//

#ifndef INGOT_TEST_UNIT_DIMFIXTURE_H
#define INGOT_TEST_UNIT_DIMFIXTURE_H

#include "dialects/Dim/DimDialect.h"
#include "dialects/Dim/Facts.h"

#include "mlir/AsmParser/AsmParser.h"

#include <gtest/gtest.h>

namespace ingot {

inline void PrintTo(Dim dim, std::ostream *os) {
  *os << (dim ? dim.str() : "null");
}
inline void PrintTo(Cond cond, std::ostream *os) {
  *os << (cond ? cond.str() : "null");
}

class DimFixture : public testing::Test {
protected:
  DimFixture() { context.loadDialect<DimDialect>(); }

  Symbol symbol(StringRef name) { return Symbol::get(&context, name); }
  Dim dim(const std::string &text) {
    return cast<Dim>(parseAttribute("#dim.expr<" + text + ">", &context));
  }
  Cond cond(const std::string &text) {
    return cast<Cond>(parseAttribute("#dim.cond<" + text + ">", &context));
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};

} // namespace ingot

#endif // INGOT_TEST_UNIT_DIMFIXTURE_H
