//===- Reference.cpp - onnxruntime's results, by way of Python ------------===//

#include "tools/ingot/Reference.h"

#include "compiler/Driver/Files.h"
#include "tools/ingot/Data/Npy.h"
#include "tools/ingot/Data/Proto.h"
#include "tools/ingot/Script.h"
#include "llvm/Support/FileSystem.h"

using namespace ingot;

namespace {
struct ReferenceTensor {
  PortData data;
  std::string node;
};
} // namespace

/// Runs reference.py, which describes the files that the two exchange. With no
/// `names` it gives every tensor, in an order of computation.
static Expected<std::vector<ReferenceTensor>>
runReference(StringRef model, ArrayRef<ingot_port> ports,
             ArrayRef<PortData> inputs, ArrayRef<std::string> names) {
  ScratchDirectory scratch;
  if (Error error = scratch.create())
    return error;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (input.kind == INGOT_SEQUENCE)
      return makeError("comparing with onnxruntime takes no sequences");
    if (input.kind == INGOT_NONE)
      continue;
    if (Error error = writeFile(
            scratch.getPath("input_" + Twine(index) + ".npy"),
            [&](raw_ostream &os) { writeNpy(input.arrays.front(), os); }))
      return error;
    if (Error error =
            writeFile(scratch.getPath("input_" + Twine(index) + ".txt"),
                      ports[index].name))
      return error;
  }

  Command arguments = {getAbsolutePath(model), scratch.getPath("")};
  llvm::append_range(arguments, names);
  if (Error error =
          runScript("reference.py", arguments, "comparing with onnxruntime")
              .takeError())
    return error;

  std::vector<ReferenceTensor> tensors;
  for (;;) {
    std::string stem = scratch.getPath("tensor_" + Twine(tensors.size()));
    if (!llvm::sys::fs::exists(stem + ".pb"))
      return tensors;
    ReferenceTensor &tensor = tensors.emplace_back();
    std::string contents;
    if (Error error = readFile(stem + ".pb").moveInto(contents))
      return error;
    if (Error error = parseProto(contents, {}).moveInto(tensor.data))
      return error;
    if (Error error = readFile(stem + ".txt").moveInto(tensor.node))
      return error;
  }
}

Expected<PortValues> ingot::computeReference(StringRef path,
                                             const ingot_model &model,
                                             ArrayRef<PortData> inputs) {
  std::vector<std::string> names;
  for (const ingot_port &port : getOutputs(model))
    names.emplace_back(port.name);
  auto tensors = runReference(path, getInputs(model), inputs, names);
  if (!tensors)
    return tensors.takeError();
  PortValues values(names.size());
  for (auto [name, value] : llvm::zip(names, values))
    for (const ReferenceTensor &tensor : *tensors)
      if (tensor.data.name == name)
        value = tensor.data;
  return values;
}

Error ingot::findFirstDeparture(SessionOptions options,
                                const ingot_model &model,
                                ArrayRef<PortData> inputs,
                                Tolerance tolerance) {
  auto tensors =
      runReference(options.compile.model, getInputs(model), inputs, {});
  if (!tensors)
    return tensors.takeError();
  options.compile.import.outputs.clear();
  for (const ReferenceTensor &tensor : *tensors)
    options.compile.import.outputs.push_back(tensor.data.name);
  std::unique_ptr<Session> session;
  if (Error error = Session::open(options).moveInto(session))
    return error;
  if (session->prepare(inputs) != INGOT_OK || session->run() != INGOT_OK)
    return session->getFailure();

  std::vector<PortData> results = session->getResults();
  for (auto [got, want] : llvm::zip(results, *tensors)) {
    Comparison comparison = compare(got, want.data, tolerance);
    if (!comparison.difference.empty())
      return makeError("the first tensor to depart from onnxruntime's is '" +
                       got.name + "', from " + want.node + ": " +
                       comparison.difference);
  }
  return Error::success();
}
