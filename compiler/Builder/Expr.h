//===- Expr.h - Arithmetic notation for the builder -------------*- C++ -*-===//
//
// Tensors broadcast against each other. A plain number or a size takes the
// element type of the other operand.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_BUILDER_EXPR_H
#define INGOT_COMPILER_BUILDER_EXPR_H

#include "compiler/Builder/GraphBuilder.h"

namespace ingot {

inline Expr apply(Fn fn, Expr a) { return a.getBuilder().apply(fn, {a}); }
inline Expr apply(Fn fn, Expr a, Expr b) {
  return a.getBuilder().apply(fn, {a, b});
}

#define INGOT_BINARY(NAME, BODY)                                               \
  inline Expr NAME(Expr a, Expr b) { return BODY; }                            \
  inline Expr NAME(Expr a, double b) {                                         \
    return NAME(a, a.getBuilder().like(a, b));                                 \
  }                                                                            \
  inline Expr NAME(double a, Expr b) {                                         \
    return NAME(b.getBuilder().like(b, a), b);                                 \
  }                                                                            \
  inline Expr NAME(Expr a, Dim b) { return NAME(a, a.getBuilder().like(a, b)); }
INGOT_BINARY(operator+, apply(Fn::Add, a, b))
INGOT_BINARY(operator-, apply(Fn::Sub, a, b))
INGOT_BINARY(operator*, apply(Fn::Mul, a, b))
INGOT_BINARY(operator/, apply(Fn::Div, a, b))
INGOT_BINARY(operator&, apply(Fn::And, a, b))
INGOT_BINARY(operator|, apply(Fn::Or, a, b))
INGOT_BINARY(min, apply(Fn::Min, a, b))
INGOT_BINARY(max, apply(Fn::Max, a, b))
INGOT_BINARY(eq, apply(Fn::Eq, a, b))
INGOT_BINARY(ne, apply(Fn::Ne, a, b))
INGOT_BINARY(lt, apply(Fn::Lt, a, b))
INGOT_BINARY(le, apply(Fn::Le, a, b))
INGOT_BINARY(gt, apply(Fn::Lt, b, a))
INGOT_BINARY(ge, apply(Fn::Le, b, a))
#undef INGOT_BINARY

inline Expr operator-(Expr a) { return apply(Fn::Neg, a); }
inline Expr operator~(Expr a) { return apply(Fn::Not, a); }

inline Expr select(Expr condition, Expr a, Expr b) {
  return a.getBuilder().apply(Fn::Select, {condition, a, b});
}
inline Expr select(Expr condition, Expr a, double b) {
  return select(condition, a, a.getBuilder().like(a, b));
}
inline Expr select(Expr condition, double a, Expr b) {
  return select(condition, b.getBuilder().like(b, a), b);
}

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_EXPR_H
