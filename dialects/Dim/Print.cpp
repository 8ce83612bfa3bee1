//===- Print.cpp - Formulas as Python, and in the IR ----------------------===//

#include "dialects/Dim/Polynomial.h"

#include "llvm/ADT/StringExtras.h"

using namespace ingot;
using namespace ingot::detail;

namespace {
enum class Syntax : uint8_t {
  Python,
  IR,
  /// Between `<` and `>`, where comparisons must be words.
  NestedIR
};

/// One summand as it is shown.
struct Summand {
  int64_t coefficient;
  std::string text;
  /// The text is a bare division or remainder, so `*` and `-` need brackets.
  bool divides;
};

/// `scale * product(factors) + offset`.
struct Factored {
  int64_t scale;
  Shape factors;
  int64_t offset;
};

/// Finds the `(H - 2)*(W - 2)` in an element count that was multiplied out.
std::optional<Factored> factorize(Dim dim) {
  if (dim.getTerms().size() < 3 || dim.getTerms().front().factors.size() < 2)
    return std::nullopt;
  Factored result{1, {}, 0};
  for (Atom atom : dim.getTerms().front().factors) {
    auto [others, rest] = divide(dim, atom);
    if (others.is(0))
      return std::nullopt;
    auto [shift, offset] = divide(rest, others);
    // Only the whole may be off by a constant.
    if (result.factors.empty() ? !offset.getConstant() : !offset.is(0))
      return std::nullopt;
    result.offset += offset.getConstantTerm();
    result.factors.push_back(Dim::get(atom) + shift);
    dim = others;
  }
  if (!dim.getConstant() || llvm::any_of(result.factors, [](Dim factor) {
        return factor.overflows();
      }))
    return std::nullopt;
  result.scale = *dim.getConstant();
  return result;
}

class Printer {
public:
  explicit Printer(Syntax syntax) : syntax(syntax) {}

  std::string print(Dim dim) const {
    if (dim.overflows())
      return "overflow";
    SmallVector<Summand> summands;
    int64_t constant = collect(dim, summands);
    return printSum(summands, constant);
  }

  std::string print(Cond cond) const {
    if (cond.isTrue() || cond.isFalse())
      return cond.isTrue() ? spell("True", "true") : spell("False", "false");
    if (cond.getDim())
      return printComparison(cond);
    auto parts = llvm::map_range(cond.getOperands(), [&](Cond part) {
      return part.getDim() ? print(part) : "(" + print(part) + ")";
    });
    return llvm::join(llvm::to_vector(parts),
                      cond.getKind() == Cond::Kind::And ? " and " : " or ");
  }

private:
  const char *spell(const char *python, const char *ir) const {
    return syntax == Syntax::Python ? python : ir;
  }

  std::string printSymbol(StringRef name) const {
    static constexpr StringLiteral keywords[] = {
        "and", "broadcast", "false", "floordiv", "ge",       "le",     "max",
        "min", "mod",       "ne",    "or",       "overflow", "select", "true"};
    auto isPlain = [](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '.';
    };
    if (syntax == Syntax::Python ||
        (!name.empty() && (llvm::isAlpha(name[0]) || name[0] == '_') &&
         llvm::all_of(name, isPlain) && !llvm::is_contained(keywords, name)))
      return name.str();
    std::string escaped;
    llvm::raw_string_ostream os(escaped);
    llvm::printEscapedString(name, os);
    return '"' + escaped + '"';
  }

  std::string printOperand(Dim dim) const {
    Atom atom = dim.getAtom();
    bool bare = atom ? atom.getKind() != Atom::Kind::FloorDiv
                     : dim.getConstant().value_or(-1) >= 0;
    return bare ? print(dim) : "(" + print(dim) + ")";
  }

  std::string print(Atom atom) const {
    ArrayRef<Dim> operands = atom.getOperands();
    auto list = [&] {
      return llvm::join(
          llvm::map_to_vector(operands, [&](Dim dim) { return print(dim); }),
          ", ");
    };
    switch (atom.getKind()) {
    case Atom::Kind::Symbol:
      return printSymbol(atom.getSymbol());
    case Atom::Kind::FloorDiv:
      return printOperand(operands[0]) + spell("//", " floordiv ") +
             printOperand(operands[1]);
    case Atom::Kind::Min:
      return "min(" + list() + ")";
    case Atom::Kind::Max:
      return "max(" + list() + ")";
    case Atom::Kind::Broadcast: {
      if (syntax != Syntax::Python)
        return "broadcast(" + list() + ")";
      std::string text = "(";
      for (Dim operand : operands.drop_back())
        text += print(operand) + " if " + print(operand) + " != 1 else ";
      return text + print(operands.back()) + ")";
    }
    case Atom::Kind::Select:
      if (syntax != Syntax::Python)
        return "select(" +
               Printer(Syntax::NestedIR).print(atom.getCondition()) + ", " +
               list() + ")";
      return "(" + print(operands[0]) + " if " + print(atom.getCondition()) +
             " else " + print(operands[1]) + ")";
    }
    llvm_unreachable("unknown kind of atom");
  }

  /// Appends the summands of `dim`, and returns its constant.
  int64_t collect(Dim dim, SmallVectorImpl<Summand> &summands) const {
    std::optional<Remainder> match = matchRemainder(dim);
    if (match && match->scale.getConstant()) {
      int64_t constant = collect(match->rest, summands);
      summands.push_back({*match->scale.getConstant(),
                          printOperand(match->dividend) +
                              spell(" % ", " mod ") +
                              printOperand(match->divisor),
                          true});
      return constant;
    }
    if (std::optional<Factored> factored =
            syntax == Syntax::Python ? factorize(dim) : std::nullopt) {
      auto factors = llvm::map_to_vector(
          factored->factors, [&](Dim factor) { return printOperand(factor); });
      summands.push_back({factored->scale, llvm::join(factors, "*"), false});
      return factored->offset;
    }
    for (const Term &term : dim.getTerms()) {
      if (term.factors.size() == 1) {
        Atom atom = term.factors.front();
        summands.push_back({term.coefficient, print(atom),
                            atom.getKind() == Atom::Kind::FloorDiv});
        continue;
      }
      auto factors = llvm::map_to_vector(term.factors, [&](Atom factor) {
        return printOperand(Dim::get(factor));
      });
      summands.push_back({term.coefficient, llvm::join(factors, "*"), false});
    }
    return dim.getConstantTerm();
  }

  /// Starts with a positive part where there is one.
  static std::string printSum(MutableArrayRef<Summand> summands,
                              int64_t constant) {
    std::stable_partition(summands.begin(), summands.end(),
                          [](const Summand &s) { return s.coefficient > 0; });
    std::string text;
    auto append = [&](bool negative, const std::string &part) {
      if (text.empty())
        text = negative ? "-" : "";
      else
        text += negative ? " - " : " + ";
      text += part;
    };
    if (constant > 0 && !summands.empty() && summands[0].coefficient < 0)
      append(false, std::to_string(std::exchange(constant, 0)));
    for (const Summand &summand : summands) {
      int64_t scale = std::abs(summand.coefficient);
      bool negative = summand.coefficient < 0;
      bool brackets =
          summand.divides && (scale != 1 || (negative && text.empty()));
      append(negative,
             (scale == 1 ? "" : std::to_string(scale) + "*") +
                 (brackets ? "(" + summand.text + ")" : summand.text));
    }
    if (constant == INT64_MIN)
      append(true, std::to_string(INT64_MAX) + " - 1");
    else if (constant != 0 || text.empty())
      append(constant < 0, std::to_string(std::abs(constant)));
    return text;
  }

  /// Puts every term on the side where it is positive, the shorter side first.
  std::string printComparison(Cond cond) const {
    bool words = syntax == Syntax::NestedIR;
    auto relation = [&](bool swapped) {
      if (cond.getKind() == Cond::Kind::Zero)
        return " == ";
      if (cond.getKind() == Cond::Kind::NonZero)
        return spell(" != ", " ne ");
      if (swapped)
        return words ? " le " : " <= ";
      return words ? " ge " : " >= ";
    };
    SmallVector<Summand> summands, added, subtracted;
    int64_t constant = collect(cond.getDim(), summands);
    if (constant == INT64_MIN || summands.empty())
      return print(cond.getDim()) + relation(false) + "0";
    for (Summand &summand : summands) {
      auto &side = summand.coefficient > 0 ? added : subtracted;
      summand.coefficient = std::abs(summand.coefficient);
      side.push_back(std::move(summand));
    }
    bool swapped = !subtracted.empty() &&
                   (added.empty() || subtracted.size() < added.size() ||
                    (subtracted.size() == added.size() && constant > 0));
    if (swapped)
      return printSum(subtracted, 0) + relation(true) +
             printSum(added, constant);
    return printSum(added, 0) + relation(false) +
           printSum(subtracted, -constant);
  }

  Syntax syntax;
};
} // namespace

std::string Dim::str() const { return Printer(Syntax::Python).print(*this); }
std::string Cond::str() const { return Printer(Syntax::Python).print(*this); }

std::string ingot::toString(ArrayRef<Dim> shape) {
  auto sizes = llvm::map_to_vector(
      shape, [](Dim dim) { return dim ? dim.str() : std::string("?"); });
  return "[" + llvm::join(sizes, ", ") + "]";
}

void ingot::printDim(raw_ostream &os, Dim dim) {
  os << Printer(Syntax::IR).print(dim);
}

void ingot::printCond(raw_ostream &os, Cond cond) {
  os << Printer(Syntax::IR).print(cond);
}

void ingot::printNestedCond(raw_ostream &os, Cond cond) {
  os << Printer(Syntax::NestedIR).print(cond);
}
