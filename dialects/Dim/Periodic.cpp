//===- Periodic.cpp - Statements about a remainder ------------------------===//

#include "dialects/Dim/Periodic.h"

#include "dialects/Dim/Polynomial.h"

#include <numeric>

using namespace ingot;
using namespace ingot::detail;

std::optional<int64_t> ingot::findPeriod(Cond cond, int64_t maxPeriod) {
  if (getSymbols(cond).size() != 1)
    return std::nullopt;
  int64_t period = 1;
  auto include = [&](std::optional<int64_t> other) {
    if (!other || *other > maxPeriod)
      return false;
    period = std::lcm(period, *other);
    return period <= maxPeriod;
  };
  for (Cond part : cond.getOperands())
    if (!include(findPeriod(part, maxPeriod)))
      return std::nullopt;
  Dim dim = cond.getDim();
  if (!dim)
    return period;
  for (Atom atom : getAtoms(dim))
    if (!atom.getSymbol() && (atom.getKind() != Atom::Kind::FloorDiv ||
                              !include(atom.getOperands()[1].getConstant())))
      return std::nullopt;
  Symbol symbol = getSymbols(cond).front();
  if (dim.substitute(symbol, Dim::get(symbol) + period) != dim)
    return std::nullopt;
  return period;
}

Cond ingot::describeByRemainder(Cond cond, int64_t maxPeriod) {
  std::optional<int64_t> period = findPeriod(cond, maxPeriod);
  if (!period)
    return {};
  SmallVector<int64_t> good, bad;
  for (int64_t residue = 0; residue < *period; ++residue) {
    std::optional<bool> holds = cond.evaluate([&](Symbol) { return residue; });
    if (!holds)
      return {};
    (*holds ? good : bad).push_back(residue);
  }
  if (good.empty())
    return Cond::get(cond.getContext(), false);

  Dim x = Dim::get(getSymbols(cond).front());
  int64_t spacing = *period;
  for (int64_t residue : good)
    spacing = std::gcd(spacing, residue - good.front());
  if (spacing * std::ssize(good) == *period)
    return eq(mod(x, spacing), good.front());

  auto within = [&](ArrayRef<int64_t> run) {
    if (run.back() - run.front() + 1 != std::ssize(run))
      return Cond();
    Dim remainder = mod(x, *period);
    if (run.front() == 0)
      return le(remainder, run.back());
    Cond from =
        run.front() == 1 ? ne(remainder, 0) : ge(remainder, run.front());
    return run.back() == *period - 1 ? from : from & le(remainder, run.back());
  };
  if (Cond inside = within(good))
    return inside;
  Cond outside = within(bad);
  return outside ? ~outside : outside;
}
