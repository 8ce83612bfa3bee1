//===- OutlineKernels.cpp - One function for each distinct kernel ---------===//
//
// Callbacks become functions too. Equal epilogues then share their code, and
// their buffers are parameters, which the C++ compiler knows not to overlap.
//
//===----------------------------------------------------------------------===//

#include "codegen/NodeNames.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {
#define GEN_PASS_DEF_OUTLINEKERNELS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

/// Numbers the symbols that the compiler made in the order of their binders, so
/// that equal kernels are equal to the letter.
static void renumberSymbols(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  DenseMap<Symbol, Dim> renamed;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto symbol = op->getAttrOfType<Symbol>("symbol");
    if (!symbol || isParameter(symbol))
      return;
    Dim &name = renamed[symbol];
    if (!name)
      name = Dim::get(Symbol::get(context, symbol.getValue().split('.').first +
                                               "." + Twine(renamed.size())));
    op->setAttr("symbol", name.getSymbol());
  });
  substituteSymbols(function, [&](Symbol old) { return renamed.lookup(old); });
}

static std::string getFingerprint(func::FuncOp function) {
  std::string text;
  llvm::raw_string_ostream os(text);
  function.print(os, OpPrintingFlags().assumeVerified().useLocalScope());
  // A failure names its node.
  function.walk([&](dim::RequireOp op) { os << describeNodes(op.getLoc()); });
  return text;
}

/// Says what a buffer is to the function that takes it, which is the same for
/// each of its launches.
static StringRef getRole(Value buffer, const DenseSet<Value> &written) {
  Operation *source = buffer.getDefiningOp();
  if (!source)
    return "tile";
  if (isa<kernel::WeightOp>(source))
    return "weight";
  if (isa<kernel::AllocOp>(source) && !source->hasAttr(kernel::nameHint))
    return "scratch";
  return written.contains(buffer) ? "out" : "in";
}

namespace {

class Outliner {
public:
  explicit Outliner(Operation *main) : main(main) {}

  void outlineKernel(kernel::InlineOp op);

private:
  /// Moves the operations of `block` into a function, or drops them for an
  /// equal one. Builds the arguments for a call where `b` stands.
  func::FuncOp outline(Block &block, ImplicitLocOpBuilder &b, const Twine &name,
                       SmallVectorImpl<Value> &arguments);

  Operation *main;
  llvm::StringMap<func::FuncOp> known;
  /// The buffers that the current kernel stores to.
  DenseSet<Value> written;
};

} // namespace

func::FuncOp Outliner::outline(Block &block, ImplicitLocOpBuilder &b,
                               const Twine &name,
                               SmallVectorImpl<Value> &arguments) {
  auto function =
      func::FuncOp::create(b.getLoc(), "kernel", b.getFunctionType({}, {}));
  function.setPrivate();
  Block &body = function.getBody().emplaceBlock();
  body.getOperations().splice(body.end(), block.getOperations());
  if (!body.empty() && isa<dim::YieldOp>(body.back()))
    body.back().erase();
  ImplicitLocOpBuilder inside(b.getLoc(), &body, body.end());
  inside.create<func::ReturnOp>();
  if (b.getBlock() == &block)
    b.setInsertionPointToEnd(&block);

  llvm::SetVector<Value> captured;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (!function->isAncestor(operand.getParentBlock()->getParentOp()))
        captured.insert(operand);
  });

  inside.setInsertionPointToStart(&body);
  for (Symbol symbol : getFreeSymbols(function)) {
    arguments.push_back(kernel::createIndex(b, Dim::get(symbol)));
    inside.create<dim::BindOp>(body.addArgument(b.getIndexType(), b.getLoc()),
                               symbol, Dim(), Dim());
  }
  // By the function's operands, as a value may have uses in every other kernel.
  IRMapping parameters;
  for (Value value : captured) {
    arguments.push_back(value);
    parameters.map(value, body.addArgument(value.getType(), b.getLoc()));
  }
  function.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(parameters.lookupOrDefault(operand.get()));
  });
  function.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
  for (auto [number, value] : llvm::enumerate(arguments)) {
    if (!isa<MemRefType>(value.getType()))
      continue;
    function.setArgAttr(number, kernel::nameHint,
                        b.getStringAttr(getRole(value, written)));
    if (!written.contains(value))
      function.setArgAttr(number, kernel::readOnly, b.getUnitAttr());
  }
  renumberSymbols(function);

  auto [entry, isNew] = known.try_emplace(getFingerprint(function), function);
  if (!isNew) {
    function.erase();
    return entry->second;
  }
  function.setName((name + "_" + Twine(known.size())).str());
  OpBuilder(main).insert(function);
  return function;
}

void Outliner::outlineKernel(kernel::InlineOp op) {
  written = kernel::findWritten(op);
  bool canFail = kernel::canFail(op);
  std::string name = nameAfterNodes(op.getLoc(), 2);
  for (Operation &call : *op.getBody()) {
    for (Region &callback : call.getRegions()) {
      if (!isa<kernel::CallOp, rt::TunedOp>(call) || callback.empty())
        continue;
      ImplicitLocOpBuilder b(op.getLoc(), &callback);
      SmallVector<Value> arguments;
      func::FuncOp function = outline(
          callback.front(), b,
          name + (isa<rt::TunedOp>(call) ? "_tile" : "_range"), arguments);
      b.create<func::CallOp>(function, arguments);
      b.create<dim::YieldOp>();
    }
  }

  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> arguments;
  func::FuncOp function = outline(*op.getBody(), b, name, arguments);
  b.create<kernel::LaunchOp>(function.getName(),
                             kernel::createIndex(b, op.getFlops()), arguments);
  if (canFail)
    kernel::createExitOnFailure(b);
  op.erase();
}

namespace {

struct OutlineKernelsPass
    : ingot::impl::OutlineKernelsBase<OutlineKernelsPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    Outliner outliner(entry->getParentOp());
    entry->walk([&](kernel::InlineOp op) { outliner.outlineKernel(op); });
  }
};

} // namespace
