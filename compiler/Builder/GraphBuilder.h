//===- GraphBuilder.h - Building graph operations ---------------*- C++ -*-===//
//
// The one way to make graph operations. The builder infers shapes, emits the
// conditions that an operation needs, skips operations that do nothing, and
// folds those whose few elements are known, so that shape arithmetic never
// becomes tensor work.
//
// Axes count from 0 and are in range. What a model can get wrong in sizes
// becomes a `dim.require`; one that can never hold throws `ModelError`.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_BUILDER_GRAPHBUILDER_H
#define INGOT_COMPILER_BUILDER_GRAPHBUILDER_H

#include "compiler/Builder/Number.h"
#include "compiler/Builder/SizeNames.h"
#include "dialects/Dim/Symbols.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <stdexcept>

namespace ingot {

class GraphBuilder;

/// A fault of the model.
class ModelError : public std::runtime_error {
public:
  ModelError(Location location, const Twine &message)
      : std::runtime_error(message.str()), location(location) {}
  Location location;
};

/// What a node does, with its sizes, for when its condition fails:
/// `Message() << "turns " << from << " into " << to`.
struct Message {
  Message &operator<<(const Twine &words);
  Message &operator<<(const char *words) { return *this << Twine(words); }
  Message &operator<<(Dim size);
  Message &operator<<(ArrayRef<Dim> shape);
  /// With the formulas in place.
  std::string str() const;

  std::string format;
  Shape values;
};

/// A tensor, a scalar or a cell, with the builder that can compute on it. May
/// be null. The operators on it are in Expr.h.
class Expr {
public:
  Expr() = default;
  Expr(GraphBuilder &builder, Value value) : builder(&builder), value(value) {}

  operator Value() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  Value getValue() const { return value; }
  GraphBuilder &getBuilder() const { return *builder; }

  DType getType() const { return graph::getDType(value); }
  /// Simplified by all that the builder knows now.
  Shape getShape() const;
  /// A negative axis counts from the end.
  Dim getSize(int64_t axis) const;
  int64_t getRank() const { return graph::getTensorType(value).getRank(); }
  Dim getCount() const;

  /// One element, as a scalar. The index must be in range.
  Expr operator[](ArrayRef<Dim> index) const;

private:
  GraphBuilder *builder = nullptr;
  Value value;
};

/// How a window slides along each axis.
struct Sliding {
  SmallVector<int64_t> strides, dilations;
  /// The padding before the first element.
  Shape before;
  /// How many positions the window takes.
  Shape positions;
};

/// An argument of a runtime function: a value, a size, or a braced list of
/// sizes.
struct CallArgument {
  CallArgument(Value value) : value(value) {}
  CallArgument(Expr value) : value(value.getValue()) {}
  CallArgument(Dim size) : sizes{size} {}
  CallArgument(Shape sizes) : sizes(std::move(sizes)) {}

  Value value;
  Shape sizes;
};

class GraphBuilder : public ImplicitLocOpBuilder {
public:
  /// Starts at the end of `entry`, with what `getEntryFacts` knows there.
  explicit GraphBuilder(Block &entry);

  /// What holds at the insertion point. Whoever moves that point into or out of
  /// a region keeps this true.
  Facts facts;
  SymbolSource symbols;
  SizeNames sizeNames;
  /// Whether a condition that can never hold throws. Otherwise it fails the
  /// runs that reach it, as it always does in scalar code.
  bool refusesImpossible = true;
  /// If set, two sizes in the dimensions that broadcast are taken to be equal,
  /// and this collects what was assumed.
  std::optional<Cond> alike;

  Expr wrap(Value value) { return {*this, value}; }
  [[noreturn]] void fail(const Twine &message);

  //===--------------------------------------------------------------------===//
  // Sizes
  //===--------------------------------------------------------------------===//

  Dim dim(int64_t value) { return Dim::get(getContext(), value); }
  Shape dims(ArrayRef<int64_t> values);
  Shape simplify(ArrayRef<Dim> shape) const;
  bool provesEqual(Dim a, Dim b) const;

  /// Binds field `index` of the caller's dimensions.
  Dim parameter(int64_t index, StringRef field, std::optional<int64_t> lower,
                std::optional<int64_t> upper);

  /// The size, simplified. While importing, an unwieldy one gets a name, so
  /// that no formula grows with the model.
  Dim shorten(Dim size);
  /// Emits the condition unless it is proved, and assumes it from here on.
  void require(Cond condition, const Message &message);
  /// Requires `a == b`, and returns the plainer of the two.
  Dim requireEqual(Dim a, Dim b, const Message &message);
  /// The shape that all of `shapes` broadcast to, by NumPy's rules.
  Shape requireBroadcast(ArrayRef<Shape> shapes);

  /// The formula for an integer or Bool scalar: its own if that is known, and
  /// otherwise a new symbol. The bounds are inclusive promises, and may be
  /// null.
  Dim bind(Expr scalar, Dim lower = {}, Dim upper = {}, StringRef stem = "n");
  /// A scalar as a position in an axis of size `extent`. Negative ones count
  /// from the end, and any other out of range fails the run.
  Dim bindIndex(Expr scalar, Dim extent);
  /// A symbol that stands for any position below `size`, for reasoning alone.
  Symbol declareIndex(Dim size);
  /// `bind` of each element of a tensor, which must have a static shape.
  Shape bindAll(Expr tensor);

  /// The value of a scalar, or the elements of a small tensor, if known.
  std::optional<Number> getNumber(Value scalar);
  std::optional<SmallVector<Number>> getNumbers(Value tensor);
  /// The constant that every element of a tensor or scalar equals, if known.
  std::optional<Number> getSplat(Value value);

  //===--------------------------------------------------------------------===//
  // Constants
  //===--------------------------------------------------------------------===//

  Expr constant(DType type, ArrayRef<int64_t> shape, BlobRef blob,
                StringRef name);
  /// Only integers and Bools may be formulas.
  Expr constant(DType type, ArrayRef<int64_t> shape, ArrayRef<Number> elements);
  /// A vector of int64.
  Expr sizes(ArrayRef<Dim> values);
  Expr splat(Number value, ArrayRef<Dim> shape = {});
  Expr splat(DType type, double value, ArrayRef<Dim> shape = {});
  /// `value` in the element type of `model` (float32 for a narrow float): a
  /// scalar if `model` is one and otherwise a tensor of rank 0.
  Expr like(Expr model, double value);
  Expr like(Expr model, Dim value);
  /// Each element is its index along `axis`.
  Expr iota(DType type, ArrayRef<Dim> shape, int64_t axis);

  //===--------------------------------------------------------------------===//
  // Elementwise, on all tensors (which broadcast) or all scalars
  //===--------------------------------------------------------------------===//

  /// Narrow floats are widened to float32, which the result then is too.
  Expr apply(Fn fn, ArrayRef<Expr> operands);
  /// For `Cast`, `Narrow` and `Bitcast`.
  Expr convert(Fn fn, Expr input, DType type);
  Expr cast(Expr input, DType type) { return convert(Fn::Cast, input, type); }

  //===--------------------------------------------------------------------===//
  // Moving elements. These take sizes on trust, unless they say otherwise.
  //===--------------------------------------------------------------------===//

  /// Adds leading axes as needed. Each size must be 1 or that of `shape`.
  Expr broadcast(Expr input, ArrayRef<Dim> shape);
  Expr reshape(Expr input, ArrayRef<Dim> shape);
  Expr transpose(Expr input, ArrayRef<int64_t> permutation);
  /// Moves one axis, and keeps the order of the others.
  Expr moveAxis(Expr input, int64_t from, int64_t to);
  Expr slice(Expr input, ArrayRef<Dim> starts, ArrayRef<Dim> sizes,
             ArrayRef<Dim> steps);
  Expr slice(Expr input, int64_t axis, Dim start, Dim size);
  /// Requires that the other axes agree.
  Expr concat(ArrayRef<Expr> inputs, int64_t axis);
  /// Negative amounts crop. `fill` has rank 0.
  Expr pad(Expr input, Expr fill, ArrayRef<Dim> before, ArrayRef<Dim> after);
  /// Requires that the indices are in range.
  Expr gather(Expr input, Expr indices, int64_t axis);

  //===--------------------------------------------------------------------===//
  // Combining elements. Narrow floats are widened, as in `apply`.
  //===--------------------------------------------------------------------===//

  /// The axes stay, with a size of 1.
  Expr reduce(Fn fn, Expr input, ArrayRef<int64_t> axes);
  /// All lists cover every axis.
  Expr window(Fn fn, Expr input, ArrayRef<int64_t> extents,
              const Sliding &sliding);
  /// NumPy's `matmul`, with its conditions.
  Expr matmul(Expr lhs, Expr rhs);
  /// Channels last, as `graph.conv`; `sliding` covers the spatial axes.
  Expr conv(Expr input, Expr weights, int64_t groups, const Sliding &sliding);
  Expr softmax(Expr input, int64_t axis, bool zeroEmptyRows = false);

  //===--------------------------------------------------------------------===//
  // Scalar code
  //===--------------------------------------------------------------------===//

  using Index = ArrayRef<Dim>;
  using Exprs = SmallVector<Expr>;

  /// A tensor whose element at an index is the scalar that `element` builds.
  /// Build any tensors that it reads beforehand.
  Expr generate(ArrayRef<Dim> shape, function_ref<Expr(Index)> element);
  /// Runs `body`, which builds scalar code, on cells that start as `inits`, and
  /// gives their final contents.
  Exprs update(ArrayRef<Expr> inits, function_ref<void(ArrayRef<Expr>)> body);
  /// The same for one cell, whose every element `body` writes before any read.
  Expr fill(DType type, ArrayRef<Dim> shape, function_ref<void(Expr)> body);

  Expr scalar(Number value);
  Expr scalar(DType type, double value);
  /// An int64.
  Expr scalar(Dim value);
  Expr scalar(Cond value);
  Expr read(Expr source, Index index);
  void write(Expr cell, Index index, Expr value);

  /// Combines, in any order, `term` at every index within `extents`.
  Expr fold(Fn fn, ArrayRef<Dim> extents, function_ref<Expr(Index)> term);
  /// The same, for indices from `begins` up to `ends`.
  Expr fold(Fn fn, ArrayRef<Dim> begins, ArrayRef<Dim> ends,
            function_ref<Expr(Index)> term);

  //===--------------------------------------------------------------------===//
  // Control flow, in scalar code or around whole tensors. Only scalars and
  // handles are carried or yielded, and a symbol bound inside stays inside.
  //===--------------------------------------------------------------------===//

  /// `body` takes the index and the carried values, and gives their next
  /// values.
  Exprs loop(Dim begin, Dim end, ArrayRef<Expr> inits,
             function_ref<Exprs(Dim, ArrayRef<Expr>)> body,
             dim::LoopKind kind = dim::LoopKind::Sequential);
  /// Runs `body` at every index within `extents`, in row-major order.
  void forEach(ArrayRef<Dim> extents, function_ref<void(Index)> body,
               dim::LoopKind kind = dim::LoopKind::Sequential);
  /// Builds one side alone if the Bool scalar is known. Each side may rely on a
  /// condition that is a formula.
  Exprs branch(Expr condition, function_ref<Exprs()> ifTrue,
               function_ref<Exprs()> ifFalse);
  Expr choose(Cond condition, function_ref<Expr()> ifTrue,
              function_ref<Expr()> ifFalse);
  void when(Expr condition, function_ref<void()> body);

  Expr cell(DType type, ArrayRef<Dim> shape);
  /// Empty `starts` mean the origin.
  void assign(Expr cell, Expr value, Index starts = {});
  Expr snapshot(Expr cell);

  /// See `graph.call`. Results may be tensors, and one scalar or handle.
  Exprs call(rt::Function callee, ArrayRef<CallArgument> arguments,
             TypeRange results = {}, StringAttr text = {});

  graph::TensorType getTensorType(DType type, ArrayRef<Dim> shape);

private:
  /// Folds a new operation if its few elements can be computed now.
  Expr finish(Operation *op);
  Expr createElementwise(Fn fn, DType type, ArrayRef<Expr> operands);
  Dim requireBroadcast(Dim a, Dim b, const Message &message);
  Expr concatInGroups(ArrayRef<Expr> parts, int64_t axis);
  /// Emits what makes a formula exact, and gives the formula.
  Dim useSize(const Number &number);
  /// `getNumbers`, looking through at most `depth` operations on floats.
  std::optional<SmallVector<Number>> getNumbers(Value tensor, unsigned depth);
  std::optional<SmallVector<Number>> evaluate(Operation *op, unsigned depth);
};

/// Float32 for a narrow float; anything else as it is.
Expr widen(Expr input);

/// Gives the builder a location for as long as it lives.
class LocationScope {
public:
  LocationScope(ImplicitLocOpBuilder &b, Location location)
      : b(b), outer(b.getLoc()) {
    b.setLoc(location);
  }
  LocationScope(const LocationScope &) = delete;
  LocationScope &operator=(const LocationScope &) = delete;
  ~LocationScope() { b.setLoc(outer); }

private:
  ImplicitLocOpBuilder &b;
  Location outer;
};

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_GRAPHBUILDER_H
