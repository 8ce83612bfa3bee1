//===- Parse.cpp - Reading formulas in the IR -----------------------------===//
//
// Formulas and statements share one grammar, since an opening bracket does not
// tell which of the two follows. A null result means that an error was emitted.
//
//===----------------------------------------------------------------------===//

#include "dialects/Dim/Storage.h"

#include "mlir/IR/OpImplementation.h"

using namespace ingot;

namespace {
class Parser {
public:
  explicit Parser(AsmParser &parser) : parser(parser) {}

  Dim parseDim() { return expect<Dim>(parseSum()); }
  Cond parseCond() { return expect<Cond>(parseOr()); }

private:
  bool accept(StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  }

  template <typename T>
  T expect(Attribute parsed) {
    if (parsed && !isa<T>(parsed))
      parser.emitError(parser.getCurrentLocation(), "expected a ")
          << (std::is_same_v<T, Dim> ? "formula" : "comparison");
    return dyn_cast_if_present<T>(parsed);
  }

  /// Parses the right operand of `operation`, and applies it.
  template <typename T, typename Result>
  Attribute apply(Attribute left, Result (*operation)(T, T),
                  Attribute (Parser::*parseRight)()) {
    T a = expect<T>(left);
    T b = a ? expect<T>((this->*parseRight)()) : T();
    return b ? operation(a, b) : Result();
  }

  Attribute parseOr() {
    Attribute result = parseAnd();
    while (result && accept("or"))
      result = apply<Cond, Cond>(result, operator|, &Parser::parseAnd);
    return result;
  }

  Attribute parseAnd() {
    Attribute result = parseComparison();
    while (result && accept("and"))
      result = apply<Cond, Cond>(result, operator&, &Parser::parseComparison);
    return result;
  }

  Attribute parseComparison() {
    Attribute left = parseSum();
    if (!isa_and_present<Dim>(left))
      return left;
    auto compare = [&](Cond (*relation)(Dim, Dim)) {
      return apply(left, relation, &Parser::parseSum);
    };
    if (succeeded(parser.parseOptionalEqual()))
      return parser.parseEqual() ? Attribute() : compare(eq);
    if (succeeded(parser.parseOptionalLess()))
      return parser.parseOptionalEqual() ? compare(lt) : compare(le);
    if (succeeded(parser.parseOptionalGreater()))
      return parser.parseOptionalEqual() ? compare(gt) : compare(ge);
    if (accept("ne"))
      return compare(ne);
    if (accept("le"))
      return compare(le);
    return accept("ge") ? compare(ge) : left;
  }

  Attribute parseSum() {
    Attribute result = parseProduct();
    while (result) {
      if (succeeded(parser.parseOptionalPlus()))
        result = apply<Dim, Dim>(result, operator+, &Parser::parseProduct);
      else if (succeeded(parser.parseOptionalMinus()))
        result = apply<Dim, Dim>(result, operator-, &Parser::parseProduct);
      else
        break;
    }
    return result;
  }

  Attribute parseProduct() {
    Attribute result = parsePrimary();
    while (result) {
      if (succeeded(parser.parseOptionalStar()))
        result = apply<Dim, Dim>(result, operator*, &Parser::parsePrimary);
      else if (accept("floordiv"))
        result = apply<Dim, Dim>(result, floorDiv, &Parser::parsePrimary);
      else if (accept("mod"))
        result = apply<Dim, Dim>(result, mod, &Parser::parsePrimary);
      else
        break;
    }
    return result;
  }

  Attribute parseCall(Dim (*operation)(Dim, Dim)) {
    if (parser.parseLParen())
      return {};
    Attribute result = parseDim();
    while (result && succeeded(parser.parseOptionalComma()))
      result = apply(result, operation, &Parser::parseSum);
    return !result || parser.parseRParen() ? Attribute() : result;
  }

  Attribute parseSelect() {
    Cond condition;
    Dim ifTrue, ifFalse;
    if (parser.parseLParen() || ingot::parseCond(parser, condition) ||
        parser.parseComma() || ingot::parseDim(parser, ifTrue) ||
        parser.parseComma() || ingot::parseDim(parser, ifFalse) ||
        parser.parseRParen())
      return {};
    return select(condition, ifTrue, ifFalse);
  }

  Attribute parsePrimary() {
    MLIRContext *context = parser.getContext();
    if (succeeded(parser.parseOptionalMinus())) {
      Dim operand = expect<Dim>(parsePrimary());
      return operand ? -operand : operand;
    }
    if (succeeded(parser.parseOptionalLParen())) {
      Attribute inner = parseOr();
      return !inner || parser.parseRParen() ? Attribute() : inner;
    }
    if (accept("true"))
      return Cond::get(context, true);
    if (accept("false"))
      return Cond::get(context, false);
    if (accept("overflow"))
      return ingot::detail::makeOverflow(context);
    if (accept("min"))
      return parseCall(min);
    if (accept("max"))
      return parseCall(max);
    if (accept("broadcast"))
      return parseCall(broadcast);
    if (accept("select"))
      return parseSelect();
    if (std::string name; succeeded(parser.parseOptionalKeywordOrString(&name)))
      return Dim::get(Symbol::get(context, name));
    int64_t value = 0;
    OptionalParseResult parsed = parser.parseOptionalInteger(value);
    if (!parsed.has_value())
      parser.emitError(parser.getCurrentLocation(), "expected a formula");
    return parsed.has_value() && succeeded(*parsed) ? Dim::get(context, value)
                                                    : Dim();
  }

  AsmParser &parser;
};
} // namespace

ParseResult ingot::parseDim(AsmParser &parser, Dim &dim) {
  dim = Parser(parser).parseDim();
  return success(static_cast<bool>(dim));
}

ParseResult ingot::parseCond(AsmParser &parser, Cond &cond) {
  cond = Parser(parser).parseCond();
  return success(static_cast<bool>(cond));
}
