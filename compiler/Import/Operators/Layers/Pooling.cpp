//===- Pooling.cpp - Pools ------------------------------------------------===//

#include "compiler/Import/Operators/Layers/Window.h"
#include "compiler/Import/Operators/Support.h"

using namespace ingot;

namespace {

/// A window over the spatial axes of a tensor.
struct Pool {
  Pool(Node &n, Expr x);

  Expr combine(Fn fn, Expr x) const;

  SmallVector<int64_t> kernel;
  Window window;
};

} // namespace

static SmallVector<int64_t> getKernel(Node &n, Expr x) {
  if (x.getRank() < 3)
    n.fail("needs a batch, channels and spatial axes, but gets " +
           toString(x.getShape()));
  if (!n.has("kernel_shape"))
    n.fail("lacks the attribute 'kernel_shape'");
  return getWindowInts(n, "kernel_shape", x.getRank() - 2, 1);
}

Pool::Pool(Node &n, Expr x)
    : kernel(getKernel(n, x)),
      window(getWindow(n, getSpatialSizes(x), n.getBuilder().dims(kernel),
                       n.getFlag("ceil_mode"))) {}

Expr Pool::combine(Fn fn, Expr x) const {
  GraphBuilder &b = x.getBuilder();
  auto complete = [&](auto list, auto forBatch, auto forChannels) {
    list.insert(list.begin(), {forBatch, forChannels});
    return list;
  };
  return b.window(fn, x, complete(kernel, 1, 1),
                  {complete(window.strides, 1, 1),
                   complete(window.dilations, 1, 1),
                   complete(window.before, b.dim(0), b.dim(0)),
                   complete(window.positions, x.getSize(0), x.getSize(1))});
}

/// How many elements each window covers, as a tensor that broadcasts.
static Expr countElements(Pool pool, Expr x, bool countsPadding) {
  GraphBuilder &b = x.getBuilder();
  Window &window = pool.window;
  Shape extents = getSpatialSizes(x);
  Cond isAlwaysFull = Cond::get(b.getContext(), true);
  for (auto [i, extent] : llvm::enumerate(extents)) {
    if (countsPadding)
      extent =
          extent + std::exchange(window.before[i], b.dim(0)) + window.after[i];
    Dim last = (window.positions[i] - 1) * window.strides[i] +
               (pool.kernel[i] - 1) * window.dilations[i];
    isAlwaysFull = isAlwaysFull & eq(window.before[i], 0) & lt(last, extent);
  }
  if (b.facts.proves(isAlwaysFull))
    return b.like(x, product(b.getContext(), b.dims(pool.kernel)));
  return pool.combine(
      Fn::Add, b.broadcast(b.like(x, 1.0), join(b.dims({1, 1}), extents)));
}

Expr ingot::buildAveragePool(Node &n, Expr x) {
  Pool pool(n, x);
  Expr count = countElements(pool, x, n.getFlag("count_include_pad"));
  return pool.combine(Fn::Add, x) / count;
}

/// For each element of `peaks`, the offset in `x` of the first element of its
/// window that equals it.
static Expr locatePeaks(const Pool &pool, Expr x, Expr peaks,
                        bool isColumnMajor) {
  GraphBuilder &b = x.getBuilder();
  const Window &window = pool.window;
  Shape extents = getSpatialSizes(x);
  Dim area = product(b.getContext(), extents);
  return b.generate(peaks.getShape(), [&](ArrayRef<Dim> index) {
    Expr peak = peaks[index];
    Expr offset = b.fold(Fn::Min, b.dims(pool.kernel), [&](ArrayRef<Dim> tap) {
      Shape position(index.take_front(2));
      Cond isInside = Cond::get(b.getContext(), true);
      Dim linear = b.dim(0);
      for (auto [i, extent] : llvm::enumerate(extents)) {
        Dim at = index[i + 2] * window.strides[i] +
                 tap[i] * window.dilations[i] - window.before[i];
        isInside = isInside & ge(at, 0) & lt(at, extent);
        position.push_back(at);
        linear = linear * extent + at;
      }
      auto compare = [&] {
        Expr value = x[position];
        return select(eq(value, peak) | ne(value, value), b.scalar(linear),
                      b.scalar(area));
      };
      return b.choose(isInside, compare, [&] { return b.scalar(area); });
    });
    if (isColumnMajor) {
      Expr rest = std::exchange(offset, b.scalar(b.dim(0)));
      for (Dim extent : llvm::reverse(extents)) {
        offset = offset * extent + apply(Fn::Rem, rest, b.scalar(extent));
        rest = rest / extent;
      }
    }
    return offset + (index[0] * x.getSize(1) + index[1]) * area;
  });
}

static void importMaxPool(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  Pool pool(n, x);
  Expr peaks = pool.combine(Fn::Max, x);
  n.setResult(0, peaks);
  bool isColumnMajor = n.getFlag("storage_order");
  if (n.wantsResult(1))
    n.setResult(1, locatePeaks(pool, x, peaks, isColumnMajor));
}

static Expr importMaxUnpool(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  SmallVector<int64_t> kernel = getKernel(n, x);
  size_t rank = kernel.size();
  SmallVector<int64_t> strides = getWindowInts(n, "strides", rank, 1);
  SmallVector<int64_t> pads = getWindowInts(n, "pads", 2 * rank, 0);
  Shape shape = x.getShape();
  if (Expr wanted = n.optionalInput(2)) {
    shape =
        bindSizes(requireShape(wanted, b.dim(x.getRank()), "an output shape"));
  } else {
    for (size_t i = 0; i < rank; ++i) {
      shape[i + 2] = (shape[i + 2] - 1) * strides[i] + kernel[i] - pads[i] -
                     pads[i + rank];
      b.require(ge(shape[i + 2], 0), Message() << "unpools " << x.getShape());
    }
  }

  Expr indices = requireShape(n.input(1), x.getShape(), "indices"),
       zero = b.splat(x.getType(), 0);
  Dim count = product(b.getContext(), shape);
  Expr flat =
      b.update(b.broadcast(zero, count), [&](ArrayRef<Expr> cells) {
         b.forEach(x.getShape(), [&](ArrayRef<Dim> index) {
           b.write(cells[0], b.bindIndex(indices[index], count), x[index]);
         });
       }).front();
  return b.reshape(flat, shape);
}

/// The p-norm, given what adds the powers up.
static Expr buildNorm(Node &n, Expr x, function_ref<Expr(Expr)> sum) {
  GraphBuilder &b = n.getBuilder();
  double p = n.getFloat("p");
  if (!(p > 0))
    n.fail("needs a positive p");
  Expr total = sum(apply(Fn::Pow, apply(Fn::Abs, x), b.like(x, p)));
  return p == 2 ? apply(Fn::Sqrt, total)
                : apply(Fn::Pow, total, b.like(x, 1 / p));
}

static Expr importLpPool(Node &n, GraphBuilder &b) {
  Pool pool(n, n.input(0));
  return buildNorm(n, n.input(0),
                   [&](Expr x) { return pool.combine(Fn::Add, x); });
}

static SmallVector<int64_t> getSpatialAxes(Node &n) {
  return axisRange(2, n.inputOfMinRank(0, 2).getRank());
}

namespace ingot {
void addPoolingOperators(OperatorTable &table) {
  table.add("AveragePool", [](Node &n, GraphBuilder &) {
    return buildAveragePool(n, n.input(0));
  });
  table.add("GlobalAveragePool", [](Node &n, GraphBuilder &) {
    return mean(n.input(0), getSpatialAxes(n));
  });
  table.add("GlobalLpPool", [](Node &n, GraphBuilder &b) {
    return buildNorm(n, n.input(0), [&](Expr x) {
      return b.reduce(Fn::Add, x, getSpatialAxes(n));
    });
  });
  table.add("GlobalMaxPool", [](Node &n, GraphBuilder &b) {
    return b.reduce(Fn::Max, n.input(0), getSpatialAxes(n));
  });
  table.add("LpPool", importLpPool);
  table.add("com.microsoft.NhwcMaxPool", [](Node &n, GraphBuilder &) {
    Expr x = toChannelsFirst(n.inputOfMinRank(0, 3));
    Pool pool(n, x);
    return toChannelsLast(pool.combine(Fn::Max, x));
  });
  table.add("MaxPool", importMaxPool)
      .note("The optional indices are found by a scalar loop.");
  table.add("MaxUnpool", importMaxUnpool).sizedBy({2}).scalar();
}
} // namespace ingot
