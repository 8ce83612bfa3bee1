//===- Import.cpp - From an ONNX file to the graph dialect ----------------===//

#include "compiler/Import/Import.h"

#include "compiler/Import/Analysis.h"
#include "compiler/Import/Control/Lists.h"
#include "compiler/Import/Control/Sequence.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Import/Learned.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Import/Rewrites.h"
#include "compiler/Import/Scope.h"
#include "compiler/Import/SelectOutputs.h"
#include "compiler/Transform/Padding.h"
#include "compiler/Transform/State.h"
#include "compiler/Transform/StatePairs.h"
#include "compiler/Transform/Training.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Definitions.h"
#include "dialects/Kernel/KernelOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;

[[noreturn]] static void
refuseOperators(ArrayRef<UnsupportedOperator> operators) {
  SmallVector<std::string> entries;
  for (const auto &[domain, op, count] : operators)
    entries.push_back((domain.empty() ? op : domain + "." + op) + " (" +
                      std::to_string(count) +
                      (count == 1 ? " node)" : " nodes)"));
  for (const auto &[domain, op, count] : operators)
    if (domain == "com.microsoft" &&
        llvm::is_contained(
            {"BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"},
            op))
      throw FileError(
          "unsupported operator: com.microsoft." + op +
          ", which holds a whole loop of text generation; export the decoder "
          "and any encoder as files of their own, as 'optimum-cli export onnx' "
          "does, and choose the tokens in your program (examples/generate)");
  throw FileError(Twine(operators.size() == 1 ? "unsupported operator: "
                                              : "unsupported operators: ") +
                  llvm::join(entries, ", ") +
                  "; --functions can supply an operator as an ONNX function or "
                  "in C (docs/custom-operators.md)");
}

static void setPortLocation(GraphBuilder &b, StringRef role, StringRef name) {
  b.setLoc(NameLoc::get(b.getStringAttr(role + " '" + name + "'")));
}

Data ingot::buildInputs(GraphBuilder &b, const GraphDef &graph,
                        const Signature &signature) {
  for (auto [i, dim] : llvm::enumerate(signature.dims))
    b.parameter(static_cast<int64_t>(i), dim.field, dim.lower, dim.upper);
  Data inputs;
  for (auto [i, port] : llvm::enumerate(signature.inputs)) {
    setPortLocation(b, "input", port.name);
    if (port.kind != ValueKind::Tensor) {
      inputs.push_back(
          importContainerInput(b, static_cast<int64_t>(i), graph.inputs[i]));
      continue;
    }
    graph::TensorType type = b.getTensorType(port.type, b.simplify(port.shape));
    inputs.emplace_back(b.wrap(b.create<graph::InputOp>(type, i, port.name)));
  }
  return inputs;
}

static Port buildOutput(GraphBuilder &b, int64_t index,
                        const ValueDef &declared, Datum datum, bool isValue) {
  setPortLocation(b, "output", declared.name);
  datum = matchOptional(b, datum, declared.type);
  Dim rank = datum.container ? datum.container->rank : Dim();
  if (rank)
    datum = datum.container->sequence.at(b.dim(0));
  Port port;
  port.name = declared.name;
  port.isValue = isValue || datum.container;
  if (declared.type.shape)
    for (const DeclaredSize &size : *declared.type.shape)
      port.declaredAxes.push_back(size.name);
  if (datum.container) {
    exportContainer(b, index, *datum.container, port);
    if (port.type == DType::String)
      b.fail("is a sequence or an optional of strings, which is not supported");
    return port;
  }
  if (!datum)
    b.fail("has no value");
  port.type = datum.tensor.getType();
  port.shape = datum.tensor.getShape();
  // The graph alone does not show that values decide the length of a shape.
  for (Dim size : port.shape)
    port.isValue |= !size.usesOnly([](Symbol symbol) {
      return !symbol.getValue().rsplit('.').second.starts_with(rankRole);
    });
  if (declared.type.type && declared.type.type != port.type)
    b.fail("is declared as " + getName(*declared.type.type) +
           ", but the graph computes " + getName(port.type));
  b.create<graph::OutputOp>(index, port.name, datum.tensor, port.isValue);
  if (rank)
    b.call(rt::Function::SetOutputRank, {b.dim(index), rank});
  return port;
}

static void listTensors(const GraphDef &graph, const Scope &scope,
                        ImportedModel &model) {
  llvm::StringMap<std::string> nodes;
  for (const NodeDef &node : graph.nodes)
    for (const std::string &name : node.outputs)
      nodes[name] = node.describe();
  for (const std::string &name : getTensorNames(graph))
    if (Expr tensor = scope.lookup(name).tensor)
      model.tensors.push_back(
          {name, tensor.getType(), tensor.getShape(), nodes.lookup(name)});
}

static bool givesStrings(Operation *op) {
  return llvm::any_of(op->getResults(), [](Value result) {
    return graph::isTensor(result) && graph::getDType(result) == DType::String;
  });
}

static void spellOutSizes(const Definitions &names, ImportedModel &model) {
  auto spellOut = [&](Shape &shape) {
    for (Dim &size : shape)
      size = names.spellOut(size);
  };
  for (Port &port : model.signature.outputs)
    spellOut(port.shape);
  for (NamedTensor &tensor : model.tensors)
    spellOut(tensor.shape);
}

/// Puts the weights that learn in place of the inputs that training adds, and
/// gives those.
static SmallVector<Expr> feedLearned(const GraphDef &graph,
                                     const StateSignature &signature,
                                     ArrayRef<Expr> state, Data &inputs) {
  size_t weights =
      llvm::count_if(signature.tensors, [](const StateTensor &tensor) {
        return tensor.start.has_value();
      });
  size_t own = graph.inputs.size() - weights;
  auto added =
      llvm::map_to_vector(llvm::drop_begin(inputs, own),
                          [](const Datum &datum) { return datum.tensor; });
  inputs.resize(own);
  for (auto [weight, input] :
       llvm::zip(state, llvm::drop_begin(graph.inputs, own)))
    inputs.emplace_back(weight.getBuilder().cast(
        weight, input.type.type.value_or(weight.getType())));
  return added;
}

/// Null if the graph must be built again, as the state or the inputs are other
/// than was thought.
static OwningOpRef<ModuleOp> buildModule(const ModelDef &definition,
                                         ArrayRef<std::string> portNames,
                                         const ImportOptions &options,
                                         MLIRContext &context,
                                         ImportedModel &model) {
  const GraphDef &graph = definition.graph;
  Location unknown = UnknownLoc::get(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(unknown);
  auto main = func::FuncOp::create(unknown, kernel::runName,
                                   FunctionType::get(&context, {}, {}));
  module->push_back(main);

  GraphBuilder b(*main.addEntryBlock());
  for (const ImportOptions::DimBounds &option : options.dims)
    b.sizeNames.limits[option.name] = {option.lower, option.upper};
  if (options.assumesAlike)
    b.alike = Cond::get(&context, true);
  Scope scope(b, *definition.strings);
  auto listing = llvm::make_scope_exit([&] {
    model.tensors.clear();
    listTensors(graph, scope, model);
    spellOutSizes(Definitions(main), model);
  });
  Data inputs = buildInputs(b, graph, model.signature);
  ForeignStrings &foreign = scope.getForeignStrings();
  for (const Port &port : model.signature.inputs)
    if (port.type == DType::String && foreign.holders.insert(port.name).second)
      ++foreign.sources;
  StateBuilder state(b, model.signature, options.halvesCaches);
  Signature &signature = model.signature;
  bool trains = signature.state.isLearned;
  SmallVector<Expr> trainingInputs;
  if (trains)
    trainingInputs =
        feedLearned(graph, signature.state, state.getInputs(), inputs);
  else
    llvm::append_range(inputs, state.getInputs());
  Data results = scope.importGraph(graph, inputs);
  auto nextState =
      llvm::map_to_vector(llvm::drop_begin(results, portNames.size()),
                          [](const Datum &datum) { return datum.tensor; });
  Expr subject;
  if (trains) {
    subject = (isBuiltInLoss(options.training.loss) ? results.front()
                                                    : results.back())
                  .tensor;
    if (trainingInputs.empty() &&
        declareTrainingInputs(options, subject, signature))
      return nullptr;
    signature.outputs.resize(1);
  }
  results.resize(portNames.size());
  checkDimNames(options, model.signature.dims, b.sizeNames.getNames());
  if (!trains && state.revisesLengths(nextState))
    return nullptr;
  if (!options.padding.empty())
    zeroPadding(b, model.signature, options.padding, results);
  SmallVector<bool> isValue = findValueOutputs(graph);
  for (auto [i, name] : llvm::enumerate(portNames)) {
    bool hasCharacters = foreign.holders.contains(graph.outputs[i].name);
    Port port = buildOutput(b, std::ssize(signature.outputs),
                            {name, graph.outputs[i].type}, results[i],
                            isValue[i] || hasCharacters);
    port.hasCharacters = hasCharacters;
    findMapKeys(graph, port);
    model.signature.outputs.push_back(std::move(port));
  }
  // After the model's outputs, which may fail.
  if (trains) {
    TrainingStep step = buildTrainingStep(options.training, subject,
                                          trainingInputs, state.getInputs());
    signature.outputs[0] = buildOutput(b, 0, {"loss", {}}, step.loss, false);
    for (auto [gradient, weight] :
         llvm::zip(step.gradients, signature.state.tensors))
      signature.outputs.push_back(buildOutput(b, std::ssize(signature.outputs),
                                              {"grad." + weight.input, {}},
                                              gradient, false));
    nextState = step.nextState;
  }
  state.update(nextState);
  model.signature.meetsStrings = foreign.sources > 0;
  if (containsOp(*main, givesStrings))
    model.signature.strings = definition.strings->getAll();
  if (b.alike) {
    model.alike = *b.alike;
    b.create<dim::RequireOp>(*b.alike, "takes sizes to be equal", Shape(),
                             /*limit=*/false);
  }
  b.create<func::ReturnOp>(unknown);
  return module;
}

ImportedModel ingot::importModel(StringRef path, const ImportOptions &options,
                                 MLIRContext &context) {
  context.loadDialect<func::FuncDialect, graph::GraphDialect>();
  ImportedModel model;
  try {
    ModelDef definition = readModel(path, options.functionFiles, model.files);
    GraphDef &graph = definition.graph;
    bool trains = !options.training.patterns.empty();
    if (trains)
      model.signature.state.identity = identifyState({}, model.files);
    if (trains || !options.weightsFile.empty())
      separateEqualWeights(definition);
    if (!options.weightsFile.empty())
      replaceWeights(graph, model.files.emplace_back(options.weightsFile));
    outlineGradients(graph);
    model.signature.metadata = std::move(definition.metadata);
    InitializedInputs initialized =
        separateInitializedInputs(graph, options.overrides);
    model.signature.constantInputs = std::move(initialized.constants);
    auto pairs = matchStatePairs(graph, options.state);
    if (pairs.empty() && !trains)
      model.stateHints = suggestState(graph);
    else if (!options.loopOver.empty())
      throw FileError("--state cannot go with --loop-over");
    std::vector<std::string> portNames;
    if (!options.outputs.empty())
      portNames = selectOutputs(graph, options.outputs);
    if (graph.outputs.empty())
      throw FileError("the model has no outputs");
    moveStateLast(graph, pairs, /*keepsOutputs=*/!portNames.empty());
    if (trains)
      addLossOutput(graph, options.training.loss, portNames);
    sortAndPrune(graph);
    splitMapInputs(graph);
    markChannelBlocks(graph, context);
    model.quantizedPorts = options.quantizedIo
                               ? removeEdgeQuantization(graph, pairs.size())
                               : findQuantizedPorts(graph, pairs.size());
    model.unsupported = findUnsupportedOperators(graph);
    try {
      overrideShapes(graph, options);
      if (model.unsupported.empty())
        inferInputRanks(graph, *definition.strings, context);
      declareInputs(graph, options, context, model.signature);
    } catch (const FileError &) {
      // The operators are the deeper cause.
      if (model.unsupported.empty())
        throw;
    }
    if (!model.unsupported.empty())
      refuseOperators(model.unsupported);
    for (Port &port : model.signature.inputs)
      if (initialized.defaults.contains(port.name))
        port.defaultValue = initialized.defaults[port.name];
    if (trains)
      declareLearned(graph, options.training, context, model.signature.state);
    for (size_t i = portNames.size();
         !trains && i + pairs.size() < graph.outputs.size(); ++i)
      portNames.push_back(graph.outputs[i].name);
    if (!pairs.empty())
      declareState(pairs, model.files, model.signature);
    while (!model.module)
      model.module =
          buildModule(definition, portNames, options, context, model);
  } catch (const ModelError &error) {
    emitError(error.location, error.what());
  } catch (const std::bad_alloc &) {
    emitError(UnknownLoc::get(&context),
              "there is not enough memory to read the model");
  } catch (const std::exception &error) {
    emitError(UnknownLoc::get(&context), error.what());
  }
  return model;
}
