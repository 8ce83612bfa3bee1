//===- EvaluateArray.cpp - Scalar code on whole constants -----------------===//
//
// Each step of the code runs for a row of elements at once: its lanes. A step
// whose lanes would part ways keeps the first of them that agree, and leaves
// the others to the next row.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Folding/EvaluateArray.h"

#include "compiler/Builder/Element.h"
#include "compiler/Builder/Indexing.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;

constexpr int64_t mostLanes = 1024, fewestLanes = 16;
/// The most steps times lanes of one tensor.
constexpr double mostWork = 0x1p32;

namespace {

/// `stride` is per lane, and null if the formula has none.
struct Formula {
  Dim value, stride;
};

struct Scalar {
  unsigned slot;
  DType type;
};

/// The state of one evaluation.
struct Frame {
  std::optional<int64_t> get(Symbol symbol) const {
    return symbols.lookup(symbol);
  }
  int64_t get(Dim formula) {
    std::optional<int64_t> value =
        formula.evaluate([&](Symbol s) { return get(s); });
    require(value.has_value());
    return value.value_or(0);
  }
  /// The value in the first lane, and the stride.
  std::pair<int64_t, int64_t> get(Formula formula) {
    lanes = formula.stride ? lanes : 1;
    return {get(formula.value), lanes > 1 ? get(formula.stride) : 0};
  }
  bool holds(Cond cond) {
    return cond.evaluate([&](Symbol s) { return get(s); }).value_or(false);
  }
  int64_t getUniform(Scalar x) {
    lanes = rows[x.slot].step == 0 ? lanes : 1;
    return rows[x.slot].getNumber(x.type, 0).getInteger();
  }
  void require(bool condition) { stepsLeft = condition ? stepsLeft : -1; }

  /// Room for the elements of `x`: one, unless it `varies`.
  MutableArrayRef<char> claim(Scalar x, bool varies) {
    int64_t width = getByteWidth(x.type);
    std::vector<char> &buffer = buffers[x.slot];
    buffer.resize(width * (varies ? lanes : 1));
    rows[x.slot] = {buffer.data(), varies && lanes > 1 ? width : 0};
    return buffer;
  }
  void copy(Row from, char *to, int64_t step, int64_t width) const {
    if (from.step == width && step == width)
      std::memcpy(to, from.data, lanes * width);
    else
      for (int64_t i : llvm::seq(step == 0 ? 1 : lanes))
        std::memcpy(to + i * step, from.data + i * from.step, width);
  }
  void set(Scalar x, Row from) {
    char *to = claim(x, from.step != 0).data();
    copy(from, to, rows[x.slot].step, getByteWidth(x.type));
  }

  DenseMap<Symbol, int64_t> symbols;
  std::vector<Row> rows;
  std::vector<std::vector<char>> buffers;
  SmallVector<Bytes> sources;
  MutableArrayRef<char> result;
  int64_t lanes = 1, stepsLeft = 0;
};

using Code = std::vector<std::function<void(Frame &)>>;

/// Turns scalar code into steps that outlive it.
class Translator {
public:
  Translator(GraphBuilder &b, const DenseMap<Value, LazyArray> &tensors,
             ArrayRef<Symbol> index, Symbol lane)
      : b(b), tensors(tensors), bound(llvm::from_range, index), lane(lane) {}

  /// Leaves what `block` yields in `targets`.
  Code translate(Block &block, ArrayRef<Scalar> targets);
  Scalar add(DType type) { return {slots++, type}; }

  unsigned slots = 0;
  SmallVector<BlobRef> sources;
  /// For one row, if the code is regular.
  double steps = 0;
  bool isPossible = true, isRegular = true;

private:
  void translate(graph::ElementwiseOp op);
  void translate(graph::ReadOp op);
  void translate(graph::WriteOp op);
  void translate(dim::ValueOp op);
  void translate(dim::TestOp op);
  void translate(dim::BindOp op);
  void translate(dim::RequireOp op);
  void translate(dim::ForOp op);
  void translate(scf::IfOp op);

  Formula follow(Dim value);
  /// Keeps the lanes in which each comparison of `cond` is as in the first.
  void cutAtChange(Cond cond);
  Scalar apply(Fn fn, DType type, SmallVector<Scalar> operands);
  Scalar get(Value value);
  Scalar get(Value value, DType type) {
    Scalar x = get(value);
    return x.type == type ? x : apply(Fn::Cast, type, {x});
  }
  Scalar define(Value value) {
    return scalars[value] = add(graph::getDType(value));
  }
  void assign(ValueRange values, ArrayRef<Scalar> targets);
  void emit(Code::value_type step) {
    code.push_back(std::move(step));
    steps += turns;
  }

  GraphBuilder &b;
  const DenseMap<Value, LazyArray> &tensors;
  DenseSet<Symbol> bound;
  Symbol lane;
  DenseMap<Value, Scalar> scalars;
  Code code;
  double turns = 1;
};

} // namespace

static void run(const Code &code, Frame &frame) {
  for (const auto &step : code)
    if (--frame.stepsLeft >= 0)
      step(frame);
}

Formula Translator::follow(Dim value) {
  isPossible &=
      value.usesOnly([&](Symbol symbol) { return bound.contains(symbol); });
  Dim stride = lane ? value.getStride(lane) : b.dim(0);
  isRegular &= static_cast<bool>(stride);
  return {value, stride};
}

void Translator::cutAtChange(Cond cond) {
  if (!cond.getDim()) {
    for (Cond part : cond.isTrue() || cond.isFalse() ? ArrayRef<Cond>()
                                                     : cond.getOperands())
      cutAtChange(part);
    return;
  }
  bool isEquation = cond.getKind() != Cond::Kind::NonNegative;
  emit([isEquation, formula = follow(cond.getDim())](Frame &f) {
    auto [first, stride] = f.get(formula);
    int64_t distance = first < 0 ? -first : first + !isEquation;
    if (stride != 0 && (distance == 0 || (first < 0) == (stride > 0)))
      f.lanes = std::clamp<int64_t>(
          llvm::divideCeil(distance, std::abs(stride)), 1, f.lanes);
  });
}

Scalar Translator::get(Value value) {
  if (auto found = scalars.find(value); found != scalars.end())
    return found->second;
  std::optional<Number> number = b.getNumber(value);
  isPossible &= number && number->isConstant() && !number->getExactness();
  Scalar x = add(graph::getDType(value));
  emit([x, bits = number ? number->getBits() : 0](Frame &f) {
    graph::storeBits(f.claim(x, false), x.type, 0, bits);
  });
  return x;
}

Scalar Translator::apply(Fn fn, DType type, SmallVector<Scalar> operands) {
  Scalar x = add(type);
  RowFunction function = getRowFunction(
      fn, type, llvm::map_to_vector(operands, std::mem_fn(&Scalar::type)),
      mostLanes);
  emit([=](Frame &f) {
    auto rows = llvm::map_to_vector<3>(
        operands, [&](Scalar y) { return f.rows[y.slot]; });
    function(rows, f.claim(x, llvm::any_of(rows, std::mem_fn(&Row::step))));
  });
  return x;
}

/// One target may be another's value, so all are read before any is written.
void Translator::assign(ValueRange values, ArrayRef<Scalar> targets) {
  SmallVector<std::pair<unsigned, unsigned>> swaps;
  for (auto [value, target] : llvm::zip(values, targets)) {
    Scalar from = get(value, target.type), copy = add(target.type);
    emit([=](Frame &f) { f.set(copy, f.rows[from.slot]); });
    swaps.emplace_back(copy.slot, target.slot);
  }
  emit([=](Frame &f) {
    for (auto [copy, target] : swaps) {
      f.buffers[target].swap(f.buffers[copy]);
      f.rows[target] = f.rows[copy];
    }
  });
}

void Translator::translate(graph::ElementwiseOp op) {
  bool isWideSum =
      op.getFn() == Fn::Add && llvm::any_of(op.getInputs(), [&](Value input) {
        return scalars.contains(input) && scalars[input].type == DType::F64;
      });
  auto getType = [&](Value value) {
    return isWideSum ? DType::F64 : graph::getDType(value);
  };
  Scalar x = apply(op.getFn(), getType(op),
                   llvm::map_to_vector(op.getInputs(), [&](Value input) {
                     return get(input, getType(input));
                   }));
  scalars[op] = x;
}

void Translator::translate(graph::ReadOp op) {
  bool isCell = !graph::isTensor(op.getSource());
  auto found = tensors.find(op.getSource());
  isPossible &=
      isCell ? isa<BlockArgument>(op.getSource()) : found != tensors.end();
  Dim offset = linearize(b.getContext(), op.getIndices(),
                         graph::getShape(op.getSource()));
  size_t source = 0;
  if (found != tensors.end()) {
    const LazyArray &array = found->second;
    offset = b.dim(array.offset);
    for (auto [position, stride] : llvm::zip(op.getIndices(), array.strides))
      offset = offset + position * stride;
    source = llvm::find(sources, array.blob) - sources.begin();
    if (source == sources.size())
      sources.push_back(array.blob);
  }
  emit([=, x = define(op), formula = follow(offset)](Frame &f) {
    ArrayRef<char> data = isCell ? f.result : f.sources[source].data;
    int64_t width = getByteWidth(x.type), count = std::ssize(data) / width;
    auto [first, stride] = f.get(formula);
    int64_t last = first + (f.lanes - 1) * stride;
    f.require(std::min(first, last) >= 0 && std::max(first, last) < count);
    if (f.stepsLeft >= 0)
      f.rows[x.slot] = {data.data() + first * width, stride * width};
    // A later write must not change what was read.
    if (f.stepsLeft >= 0 && isCell)
      f.set(x, f.rows[x.slot]);
  });
}

void Translator::translate(graph::WriteOp op) {
  Scalar x = get(op.getValue(), graph::getDType(op.getCell()));
  Formula offset = follow(linearize(b.getContext(), op.getIndices(),
                                    graph::getShape(op.getCell())));
  emit([=](Frame &f) {
    int64_t width = getByteWidth(x.type), at = f.get(offset.value);
    f.require(at >= 0 && at < std::ssize(f.result) / width);
    if (f.stepsLeft >= 0)
      std::memcpy(&f.result[at * width], f.rows[x.slot].data, width);
  });
}

void Translator::translate(dim::ValueOp op) {
  emit([x = define(op), formula = follow(op.getFormula())](Frame &f) {
    auto [first, stride] = f.get(formula);
    MutableArrayRef<char> data = f.claim(x, stride != 0);
    for (int64_t i : llvm::seq(stride == 0 ? 1 : f.lanes))
      graph::storeBits(data, x.type, i,
                       first + static_cast<uint64_t>(stride) * i);
  });
}

void Translator::translate(dim::TestOp op) {
  cutAtChange(op.getCondition());
  emit([x = define(op), cond = op.getCondition()](Frame &f) {
    f.claim(x, false)[0] = f.holds(cond);
  });
}

void Translator::translate(dim::BindOp op) {
  isRegular = false;
  bound.insert(op.getSymbol());
  emit([x = get(op.getValue()), symbol = op.getSymbol()](Frame &f) {
    f.symbols[symbol] = f.getUniform(x);
  });
}

void Translator::translate(dim::RequireOp op) {
  isRegular = false;
  cutAtChange(op.getCondition());
  emit([cond = op.getCondition()](Frame &f) { f.require(f.holds(cond)); });
}

void Translator::translate(dim::ForOp op) {
  isPossible &= op.getKind() != dim::LoopKind::Conditional;
  std::optional<int64_t> count = (op.getEnd() - op.getBegin()).getConstant();
  isRegular &= count && !(lane && op.getBegin().uses(lane));
  Formula begin = follow(op.getBegin()), end = follow(op.getEnd());
  SmallVector<Scalar> carried;
  for (auto [inside, after] :
       llvm::zip(op.getBody()->getArguments(), op.getResults())) {
    // A long sum keeps its digits, as it does in generated code.
    DType type = graph::getDType(inside);
    bool widens =
        type == DType::F32 && op.getKind() == dim::LoopKind::Reduction;
    carried.push_back(add(widens ? DType::F64 : type));
    scalars[inside] = carried.back();
    scalars[after] = carried.back();
  }
  assign(op.getInits(), carried);
  bound.insert(op.getSymbol());
  double outer = std::exchange(
      turns,
      turns * static_cast<double>(std::max<int64_t>(count.value_or(1), 0)));
  Code body = translate(*op.getBody(), carried);
  turns = outer;
  emit([=, symbol = op.getSymbol()](Frame &f) {
    auto [first, moves] = f.get(begin);
    auto [last, grows] = f.get(end);
    f.lanes = moves == 0 && grows == 0 ? f.lanes : 1;
    for (int64_t i = first; i < last && f.stepsLeft >= 0; ++i) {
      f.symbols[symbol] = i;
      run(body, f);
    }
  });
}

void Translator::translate(scf::IfOp op) {
  isRegular &= op.getCondition().getDefiningOp<dim::TestOp>() != nullptr;
  Scalar condition = get(op.getCondition());
  auto results = llvm::map_to_vector(
      op.getResults(), [&](Value result) { return define(result); });
  // Only one side runs.
  double before = steps;
  Code ifTrue = translate(*op.thenBlock(), results);
  double afterTrue = std::exchange(steps, before);
  Code ifFalse = op.elseBlock() ? translate(*op.elseBlock(), results) : Code();
  steps = std::max(steps, afterTrue);
  emit([=, ifTrue = std::move(ifTrue), ifFalse = std::move(ifFalse)](Frame &f) {
    run(f.getUniform(condition) ? ifTrue : ifFalse, f);
  });
}

Code Translator::translate(Block &block, ArrayRef<Scalar> targets) {
  Code outer = std::exchange(code, {});
  for (Operation &op : block.without_terminator())
    TypeSwitch<Operation *>(&op)
        .Case<graph::ElementwiseOp, graph::ReadOp, graph::WriteOp, dim::ValueOp,
              dim::TestOp, dim::BindOp, dim::RequireOp, dim::ForOp, scf::IfOp>(
            [&](auto typed) { translate(typed); })
        .Default([&](Operation *other) {
          isPossible &= isa<graph::ScalarOp>(other);
        });
  assign(block.back().getOperands(), targets);
  return std::exchange(code, std::move(outer));
}

/// Runs `code` for each row along `axis`, and stores `element`.
static void fillRows(const Code &code, Scalar element, const LazyArray &dense,
                     ArrayRef<Symbol> index, size_t axis, Frame &f) {
  int64_t width = getByteWidth(dense.type), length = dense.shape[axis];
  LazyArray starts = dense;
  starts.shape[axis] = 1;
  forEachOffset(starts, index.size(), [&](ArrayRef<int64_t> offsets) {
    for (auto [symbol, size, stride] :
         llvm::zip(index, dense.shape, dense.strides))
      f.symbols[symbol] = offsets[0] / stride % size;
    f.lanes = mostLanes;
    for (int64_t i = 0; i < length && f.stepsLeft >= 0; i += f.lanes) {
      // Lanes that keep parting ways would waste the steps before that.
      f.lanes = std::min({f.lanes * 8, mostLanes, length - i});
      f.symbols[index[axis]] = i;
      run(code, f);
      int64_t stride = dense.strides[axis];
      if (f.stepsLeft >= 0)
        f.copy(f.rows[element.slot],
               &f.result[(offsets[0] + i * stride) * width], stride * width,
               width);
    }
  });
}

std::optional<LazyArray>
ingot::evaluateArray(GraphBuilder &b, Operation *op,
                     const DenseMap<Value, LazyArray> &tensors,
                     int64_t &stepsLeft) {
  graph::TensorType type = graph::getTensorType(op->getResult(0));
  auto update = dyn_cast<graph::UpdateOp>(op);
  if (!update && !hasElements(op))
    return std::nullopt;
  Sizes shape(*type.getStaticShape());
  // A first axis of size 1 gives even a scalar its row.
  Sizes padded = {1};
  padded.append(shape);
  LazyArray dense = LazyArray::ofDense(type.getDType(), padded, nullptr);
  size_t axis = padded.back() >= fewestLanes
                    ? shape.size()
                    : llvm::max_element(padded) - padded.begin();

  Facts::Scope scope(b.facts);
  auto index = llvm::map_to_vector(
      padded, [&](int64_t size) { return b.declareIndex(b.dim(size)); });
  Block scalarCode;
  if (!update) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(&scalarCode);
    auto read = [&](Value tensor, ArrayRef<Dim> at) {
      return b.wrap(b.create<graph::ReadOp>(
          graph::getTensorType(tensor).getElementType(), tensor, Shape(at)));
    };
    auto at = llvm::map_to_vector(llvm::drop_begin(index), [](Symbol symbol) {
      return Dim::get(symbol);
    });
    b.create<dim::YieldOp>(buildElement(b, op, at, read).getValue());
  }
  Translator translator(b, tensors, index, update ? Symbol() : index[axis]);
  Scalar element = translator.add(type.getDType());
  Code code =
      translator.translate(update ? *update.getBody() : scalarCode, element);
  double work = translator.steps * static_cast<double>(dense.getCount());
  if (!translator.isPossible || work > mostWork)
    return std::nullopt;

  std::optional<LazyArray> initial;
  if (update)
    initial = tensors.at(update.getInits()[0]);
  auto fill = [=, slots = translator.slots, sources = translator.sources](
                  MutableArrayRef<char> data, int64_t steps) {
    Frame f;
    f.rows.resize(slots);
    f.buffers.resize(slots);
    for (const BlobRef &source : sources)
      f.sources.push_back(source->read());
    f.result = data;
    f.stepsLeft = steps;
    if (initial) {
      llvm::copy(initial->readDense().data, data.begin());
      run(code, f);
    } else {
      fillRows(code, element, dense, index, axis, f);
    }
    return f.stepsLeft;
  };
  // Regular code reads out of range only if it never runs.
  if (translator.isRegular && !update) {
    if (work / static_cast<double>(std::min(padded[axis], mostLanes)) >
        static_cast<double>(stepsLeft))
      return std::nullopt;
    return LazyArray::ofRecipe(
        dense.type, shape,
        [=](MutableArrayRef<char> data) { fill(data, INT64_MAX); });
  }
  int64_t allowed = std::min(stepsLeft, 64 * dense.getCount() + 4096), left = 0;
  LazyArray result =
      LazyArray::ofRecipe(dense.type, shape, [&](MutableArrayRef<char> data) {
        left = fill(data, allowed);
      }).evaluate();
  stepsLeft -= allowed - std::max<int64_t>(left, 0);
  return left >= 0 ? std::optional(result) : std::nullopt;
}
