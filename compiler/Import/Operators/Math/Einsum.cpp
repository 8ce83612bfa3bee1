//===- Einsum.cpp - Einsum, as transposes, sums and matrix products -------===//

#include "compiler/Import/Operators/Support.h"

#include "llvm/ADT/StringExtras.h"

using namespace ingot;

namespace {

/// A letter, or a negative number for an axis under the ellipsis, with -1 for
/// the last. So the default result's labels are in ascending order.
using Label = int;
using Labels = SmallVector<Label>;

struct Operand {
  bool has(Label label) const { return llvm::is_contained(labels, label); }
  int64_t getAxis(Label label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  Shape getSizes(ArrayRef<Label> wanted) const {
    return llvm::map_to_vector<4>(
        wanted, [&](Label label) { return tensor.getSize(getAxis(label)); });
  }
  Expr arrange(ArrayRef<Label> order) const {
    return tensor.getBuilder().transpose(
        tensor,
        llvm::map_to_vector(order, [&](Label l) { return getAxis(l); }));
  }

  Expr tensor;
  Labels labels;
};

} // namespace

static Labels parseTerm(Node &n, StringRef term, int64_t ellipsisRank) {
  Labels labels;
  bool sawEllipsis = false;
  for (StringRef rest = term; !rest.empty();) {
    if (!sawEllipsis && rest.consume_front("...")) {
      sawEllipsis = true;
      llvm::append_range(labels, llvm::seq(static_cast<int>(-ellipsisRank), 0));
    } else if (llvm::isAlpha(rest.front())) {
      labels.push_back(rest.front());
      rest = rest.drop_front();
    } else {
      n.fail("cannot read the term '" + term + "' of its equation");
    }
  }
  return labels;
}

/// Takes the diagonal of axes that share a label.
static Operand takeDiagonals(const Operand &x) {
  GraphBuilder &b = x.tensor.getBuilder();
  Operand result;
  for (auto [label, size] : llvm::zip(x.labels, x.tensor.getShape())) {
    if (!result.has(label))
      result.labels.push_back(label);
    b.requireEqual(size, x.getSizes(label)[0],
                   Message() << "takes a diagonal of " << x.tensor.getShape());
  }
  if (result.labels.size() == x.labels.size())
    return x;
  result.tensor =
      b.generate(x.getSizes(result.labels), [&](GraphBuilder::Index index) {
        return x.tensor[llvm::map_to_vector(
            x.labels, [&](Label l) { return index[result.getAxis(l)]; })];
      });
  return result;
}

static Operand sumOthers(const Operand &x, function_ref<bool(Label)> isKept) {
  SmallVector<int64_t> axes;
  for (Label label : x.labels)
    if (!isKept(label))
      axes.push_back(x.getAxis(label));
  return {squeeze(x.tensor.getBuilder().reduce(Fn::Add, x.tensor, axes), axes),
          llvm::filter_to_vector(x.labels, isKept)};
}

/// Multiplies, and sums over the labels that nothing later needs.
static Operand contract(Operand lhs, Operand rhs,
                        function_ref<bool(Label)> isNeeded) {
  GraphBuilder &b = lhs.tensor.getBuilder();
  lhs = sumOthers(lhs, [&](Label l) { return isNeeded(l) || rhs.has(l); });
  rhs = sumOthers(rhs, [&](Label l) { return isNeeded(l) || lhs.has(l); });
  Labels batch, rows, summed;
  for (Label label : lhs.labels) {
    Labels &shared = isNeeded(label) ? batch : summed;
    (rhs.has(label) ? shared : rows).push_back(label);
  }
  Labels columns =
      llvm::filter_to_vector(rhs.labels, [&](Label l) { return !lhs.has(l); });

  Shape depth =
      b.requireBroadcast({lhs.getSizes(summed), rhs.getSizes(summed)});
  auto toMatrices = [&](const Operand &x, const Labels &free) {
    Expr arranged = x.arrange(
        llvm::to_vector(llvm::concat<const Label>(batch, free, summed)));
    Shape shape = x.getSizes(batch), whole = shape;
    whole.append(x.getSizes(free));
    whole.append(depth);
    shape.push_back(product(b.getContext(), x.getSizes(free)));
    shape.push_back(product(b.getContext(), depth));
    return b.reshape(b.broadcast(arranged, whole), shape);
  };
  auto first = static_cast<int64_t>(batch.size());
  Expr left = toMatrices(lhs, rows);
  Expr right = b.moveAxis(toMatrices(rhs, columns), first, first + 1);
  Expr y = summed.empty() ? left * right : b.matmul(left, right);

  Shape shape = y.getShape();
  shape.truncate(batch.size());
  shape.append(lhs.getSizes(rows));
  shape.append(rhs.getSizes(columns));
  batch.append(rows);
  batch.append(columns);
  return {b.reshape(y, shape), batch};
}

static Expr importEinsum(Node &n, GraphBuilder &) {
  std::string equation = n.getString("equation").str();
  llvm::erase(equation, ' ');
  auto [sources, target] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  sources.split(terms, ',');
  if (terms.size() != n.getNumInputs())
    n.fail("has " + Twine(n.getNumInputs()) + " inputs for the equation '" +
           equation + "'");

  SmallVector<Operand> operands;
  std::map<Label, int> uses;
  int64_t ellipsisRank = 0;
  for (auto [term, x] : llvm::zip(terms, n.inputs())) {
    int64_t unnamed =
        std::max<int64_t>(x.getRank() - llvm::count_if(term, llvm::isAlpha), 0);
    Labels labels = parseTerm(n, term, unnamed);
    if (std::ssize(labels) != x.getRank())
      n.fail("applies the term '" + term + "' to the shape " +
             toString(x.getShape()));
    ellipsisRank = std::max(ellipsisRank, unnamed);
    for (Label label : labels)
      ++uses[label];
    operands.push_back(takeDiagonals({x, labels}));
  }

  Labels result = parseTerm(n, target, ellipsisRank);
  if (!StringRef(equation).contains("->"))
    for (auto [label, count] : uses)
      if (label < 0 || count == 1)
        result.push_back(label);
  for (Label label : result)
    if (!uses.contains(label) || llvm::count(result, label) > 1)
      n.fail("has a result, '" + target +
             "', with a letter that repeats or that no input has");

  Operand y = operands.front();
  ArrayRef<Operand> rest = ArrayRef(operands).drop_front();
  auto isNeeded = [&](Label label) {
    return llvm::is_contained(result, label) ||
           llvm::any_of(rest, [&](const Operand &x) { return x.has(label); });
  };
  while (!rest.empty()) {
    const Operand &next = rest.front();
    rest = rest.drop_front();
    y = contract(y, next, isNeeded);
  }
  return sumOthers(y, isNeeded).arrange(result);
}

namespace ingot {
void addEinsumOperators(OperatorTable &table) {
  table.add("Einsum", importEinsum).note("Contracts from left to right.");
}
} // namespace ingot
