//===- LoopOver.cpp - Running a model once per slice ----------------------===//

#include "compiler/Conditions/LoopOver.h"

#include "compiler/Builder/GraphBuilder.h"
#include "dialects/Kernel/KernelOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace ingot;

static llvm::Error refuse(const Twine &reason) {
  return llvm::createStringError(reason);
}

static llvm::Expected<int64_t>
findOutputAxis(const Port &output, ArrayRef<std::string> names,
               const DimField &dimension, int64_t step, const Facts &facts) {
  std::string subject = "the output '" + output.name + "'";
  SymbolSet symbols;
  for (Dim size : output.shape)
    size.collectSymbols(symbols);
  if (output.kind != ValueKind::Tensor || !llvm::all_of(symbols, isParameter))
    return refuse(subject + " has a size that depends on values, so its "
                            "results cannot be stacked");
  const std::string &name =
      dimension.name.empty() ? dimension.field : dimension.name;
  int64_t count = llvm::count(names, name);
  if (count != 1 || names.size() != output.shape.size())
    return refuse(subject + " has " + (count > 1 ? "more than one" : "no") +
                  " axis declared as '" + name +
                  "' on which to stack the results; leave it out with "
                  "--outputs");
  int64_t axis = llvm::find(names, name) - names.begin();
  if (Dim size = facts.simplify(output.shape[axis]); !size.is(step))
    return refuse(subject + " declares axis " + Twine(axis) + " as '" + name +
                  "', but its size is " + size.str() + " and not " +
                  Twine(step));
  return axis;
}

llvm::Expected<SliceLoop> ingot::planSliceLoop(const ImportedModel &model,
                                               const Validity &validity,
                                               size_t field) {
  const DimField &dimension = model.signature.dims[field];
  Symbol symbol = validity.dimensions[field];
  std::optional<int64_t> step = validity.getOnlySize(symbol);
  if (!step || *step == 0)
    return refuse("the model has no single size of '" + dimension.field +
                  "' at which it works, so there is no slice to loop over");
  SliceLoop loop{field, *step, {}, {}};

  for (const Port &input : model.signature.inputs) {
    std::optional<int64_t> &axis = loop.inputAxes.emplace_back();
    int64_t count = llvm::count(input.shape, Dim::get(symbol));
    if (count > 1)
      return refuse("the input '" + input.name + "' has more than one axis '" +
                    dimension.field + "', so it cannot be cut into slices");
    if (count == 1)
      axis = llvm::find(input.shape, Dim::get(symbol)) - input.shape.begin();
  }
  for (const Port &output : model.signature.outputs)
    if (llvm::Error error = findOutputAxis(output, output.declaredAxes,
                                           dimension, *step, validity.facts)
                                .moveInto(loop.outputAxes.emplace_back()))
      return error;
  return loop;
}

/// What has nothing to do with a single turn.
static bool staysOutside(Operation &op) {
  if (auto require = dyn_cast<dim::RequireOp>(op))
    return isPlanned(require);
  if (auto bind = dyn_cast<dim::BindOp>(op))
    return followsFromDimensions(bind.getSymbol());
  if (auto value = dyn_cast<dim::ValueOp>(op))
    return value.getFormula().usesOnly(followsFromDimensions);
  return isa<dim::ParameterOp, graph::InputOp, graph::ConstantOp,
             graph::OutputOp, func::ReturnOp>(op);
}

void ingot::wrapInSliceLoop(ImportedModel &model, const SliceLoop &loop,
                            const DimField &dimension) {
  MLIRContext *context = model.module->getContext();
  Block &entry = *kernel::getEntry(*model.module);
  Symbol symbol = Symbol::get(context, dimension.field);
  Dim whole = Dim::get(symbol), step = Dim::get(context, loop.step);
  substituteSymbols(*model.module,
                    [&](Symbol s) { return s == symbol ? step : Dim(); });

  for (auto parameter : entry.getOps<dim::ParameterOp>())
    if (parameter.getSymbol() == symbol)
      setBounds(parameter, dimension);
  model.signature.dims[loop.field] = dimension;

  SmallVector<Operation *> body;
  for (Operation &op : entry)
    if (!staysOutside(op))
      body.push_back(&op);

  GraphBuilder b(entry);
  b.setInsertionPoint(entry.getTerminator());
  b.setLoc(NameLoc::get(b.getStringAttr("--loop-over " + dimension.field)));
  if (Cond divides = eq(mod(whole, step), 0); !divides.isTrue()) {
    Message message;
    message << "cuts " << whole << " into slices of " << step;
    b.create<dim::RequireOp>(divides, message.format, message.values,
                             /*limit=*/false);
  }

  auto outputs = llvm::to_vector(entry.getOps<graph::OutputOp>());
  SmallVector<Expr> cells;
  for (graph::OutputOp output : outputs) {
    Port &port = model.signature.outputs[output.getIndex()];
    port.shape = Shape(graph::getShape(output.getValue()));
    port.shape[loop.outputAxes[output.getIndex()]] = whole;
    cells.push_back(b.cell(port.type, port.shape));
  }

  auto turns = b.create<dim::ForOp>(b.symbols.next("slice"), b.dim(0),
                                    floorDiv(whole, step), ValueRange(),
                                    dim::LoopKind::Sequential);
  auto startOf = [&](Value tensor, int64_t axis) {
    Shape starts(graph::getShape(tensor).size(), b.dim(0));
    starts[axis] = Dim::get(turns.getSymbol()) * step;
    return starts;
  };
  b.setInsertionPointToEnd(turns.getBody());
  for (auto input : entry.getOps<graph::InputOp>()) {
    std::optional<int64_t> axis = loop.inputAxes[input.getIndex()];
    if (!axis)
      continue;
    graph::TensorType sliceType = input.getType();
    Shape shape(sliceType.getShape());
    shape[*axis] = whole;
    input.getResult().setType(b.getTensorType(graph::getDType(input), shape));
    auto slice = b.create<graph::SliceOp>(
        sliceType, input, getDimArray(context, startOf(input, *axis)),
        getDimArray(context, Shape(shape.size(), b.dim(1))));
    input.getResult().replaceAllUsesExcept(slice, slice);
  }
  for (Operation *op : body)
    op->moveBefore(turns.getBody(), turns.getBody()->end());
  for (auto [output, cell] : llvm::zip(outputs, cells))
    b.assign(cell, b.wrap(output.getValue()),
             startOf(cell, loop.outputAxes[output.getIndex()]));
  b.create<dim::YieldOp>();

  b.setInsertionPointAfter(turns);
  for (auto [output, cell] : llvm::zip(outputs, cells)) {
    output.getValueMutable().assign(b.snapshot(cell));
    output->moveBefore(entry.getTerminator());
  }
}
