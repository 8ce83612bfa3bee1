//===- Facts.cpp - What is known about symbols ----------------------------===//

#include "dialects/Dim/Facts.h"

#include "dialects/Dim/Reasoner.h"

using namespace ingot;

struct Facts::Impl : detail::Reasoner {};

Facts::Facts() : impl(std::make_unique<Impl>()) {}
Facts::Facts(const Facts &other) : impl(std::make_unique<Impl>(*other.impl)) {}
Facts::~Facts() = default;

Facts &Facts::operator=(const Facts &other) {
  if (this != &other)
    *impl = *other.impl;
  return *this;
}

Facts::Scope::Scope(Facts &facts) : facts(facts) { facts.impl->pushScope(); }
Facts::Scope::~Scope() { facts.impl->popScope(); }

void Facts::declare(Symbol symbol, Dim lower, Dim upper) {
  impl->ask([&] {
    impl->declare(symbol, lower, upper);
    return true;
  });
}

void Facts::define(Symbol symbol, Dim formula) {
  formula = impl->ask([&] { return impl->simplify(formula); });
  if (!isUnwieldy(formula))
    return declare(symbol, formula, formula);
  Interval range = getRange(formula);
  auto toDim = [&](std::optional<int64_t> end) {
    return end ? Dim::get(formula.getContext(), *end) : Dim();
  };
  declare(symbol, toDim(range.lower), toDim(range.upper));
  impl->addName(symbol, formula);
}

bool Facts::absorbs(Dim whole, Dim part) const {
  return impl->ask([&] { return impl->absorbs(whole, part); });
}

bool Facts::assume(Cond cond) {
  return impl->ask([&] { return impl->assume(cond); });
}

bool Facts::proves(Cond cond) const {
  return impl->ask([&] { return impl->proves(cond); });
}

Dim Facts::simplify(Dim dim) const {
  return impl->ask([&] { return impl->preferName(impl->simplify(dim)); });
}

Cond Facts::simplify(Cond cond) const {
  return impl->ask([&] { return impl->simplify(cond); });
}

Interval Facts::getRange(Dim dim) const {
  dim = simplify(dim);
  detail::Bounds range = impl->getRange(dim);
  // Intervals miss how terms are related; the bounds that matter most are
  // worth a proof.
  if (range.lower < 0 && range.upper >= 0 && impl->isNonNegative(dim))
    range.lower = 0;
  if (range.lower == 0 && range.upper > 0 && impl->isPositive(dim))
    range.lower = 1;
  auto narrow = [](detail::Wide bound) -> std::optional<int64_t> {
    if (!detail::fitsInt64(bound))
      return std::nullopt;
    return static_cast<int64_t>(bound);
  };
  return {narrow(range.lower), narrow(range.upper)};
}

Dim Facts::getUpperBound(Dim dim, function_ref<bool(Symbol)> eliminate) const {
  Dim bound = impl->getBound(simplify(dim), /*upper=*/true, eliminate);
  if (!bound)
    return {};
  // An equality may bring an eliminated symbol back.
  Dim plain = simplify(bound);
  return llvm::any_of(detail::getSymbols(plain), eliminate) ? bound : plain;
}
