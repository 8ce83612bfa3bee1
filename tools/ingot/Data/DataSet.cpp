//===- DataSet.cpp - Matching files to a model's ports --------------------===//

#include "tools/ingot/Data/DataSet.h"

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "compiler/Import/Names.h"
#include "tools/ingot/Data/Csv.h"
#include "tools/ingot/Data/Npy.h"
#include "tools/ingot/Data/Proto.h"
#include "tools/ingot/Text.h"
#include "llvm/Support/FileSystem.h"

#include <set>

using namespace ingot;
namespace fs = llvm::sys::fs;

template <class T>
static Expected<T> parseFile(StringRef path,
                             function_ref<Expected<T>(StringRef)> parse) {
  Expected<std::string> contents = readFile(path);
  if (!contents)
    return contents.takeError();
  Expected<T> result = parse(*contents);
  if (!result)
    return makeError("cannot read '" + path +
                     "': " + llvm::toString(result.takeError()));
  return result;
}

static std::vector<std::string> getNames(ArrayRef<ingot_port> ports) {
  std::vector<std::string> names;
  for (const ingot_port &port : ports)
    names.emplace_back(port.name);
  return names;
}

/// Fails if `name` is an input of the graph that the library holds as a weight.
static Error checkNotConstant(StringRef name, const ingot_model &model) {
  ingot_model_2 details = getDetails(model);
  if (!llvm::is_contained(
          ArrayRef(details.constant_inputs, details.constant_input_count),
          name))
    return Error::success();
  return makeError("'" + name +
                   "' has an initializer, and is compiled as a weight; to give "
                   "it a value, compile with --override " +
                   name);
}

static PortData convertFor(PortData data, const ingot_port &port) {
  if (std::optional<DType> type = getDTypeFromOnnx(port.type))
    for (Array &array : data.arrays)
      convertLosslessly(array, *type);
  return data;
}

/// An archive gives a sequence's items, or the one array that is meant.
static Expected<PortData> pickFromArchive(StringRef contents,
                                          const ingot_port &port) {
  Expected<std::vector<PortData>> members = parseNpz(contents);
  if (!members)
    return members.takeError();
  PortData sequence = {"", INGOT_SEQUENCE, {}};
  for (PortData &member : *members) {
    if (port.kind == INGOT_SEQUENCE)
      sequence.arrays.push_back(std::move(member.arrays.front()));
    else if (member.name == port.name || members->size() == 1)
      return std::move(member);
  }
  if (port.kind == INGOT_SEQUENCE)
    return sequence;
  return makeError("it has no array named '" + Twine(port.name) + "'");
}

static Expected<PortData>
readValue(StringRef path, const ingot_port &port,
          const ingot_output_details *details = nullptr) {
  if (isCsvFile(path)) {
    Expected<std::vector<PortData>> columns = readCsv(path, port);
    if (!columns)
      return columns.takeError();
    return std::move(columns->front());
  }
  return parseFile<PortData>(
      path, [&](StringRef contents) -> Expected<PortData> {
        if (contents.starts_with("PK") || path.ends_with(".npz"))
          return pickFromArchive(contents, port);
        if (!contents.starts_with("\x93NUMPY") && !path.ends_with(".npy"))
          return details && details->key_count > 0
                     ? parseMaps(contents, *details)
                     : parseProto(contents, port);
        Expected<Array> array = parseNpy(contents);
        if (!array)
          return array.takeError();
        return PortData{"", INGOT_TENSOR, {std::move(*array)}};
      });
}

/// Gives each value to the port that it names, and those that name none to the
/// ports that are left, in order. A name that several bear says nothing.
static Error assign(MutableArrayRef<PortData> found, ArrayRef<ingot_port> ports,
                    PortValues &values) {
  std::vector<std::string> names = getNames(ports);
  llvm::StringMap<unsigned> bearers;
  for (const PortData &data : found)
    ++bearers[data.name];
  SmallVector<PortData *> unplaced;
  for (PortData &data : found) {
    size_t index = llvm::find(names, data.name) - names.begin();
    if (index == names.size() || bearers[data.name] > 1)
      unplaced.push_back(&data);
    else if (values[index])
      return makeError("'" + data.name + "' is given twice");
    else
      values[index] = std::move(data);
  }
  for (PortData *data : unplaced) {
    size_t index = llvm::find(values, std::nullopt) - values.begin();
    if (index == values.size())
      return makeError("there are more files than the model has room for: " +
                       listNames(names));
    values[index] = data->name.empty()
                        ? convertFor(std::move(*data), ports[index])
                        : std::move(*data);
  }
  return Error::success();
}

/// Reads a file whose port is not known yet, in whichever form makes it name a
/// port of that form, or else as `likely`.
static Expected<PortData>
readUnplaced(StringRef path, const ingot_port &likely,
             ArrayRef<ingot_port> ports,
             const ingot_output_details *details = nullptr) {
  auto getForm = [](const ingot_port &port) {
    return std::pair(port.kind, port.flags & INGOT_PORT_OPTIONAL);
  };
  std::set tried = {getForm(likely)};
  for (const ingot_port &other : ports) {
    if (!tried.insert(getForm(other)).second)
      continue;
    std::optional<PortData> data =
        llvm::expectedToOptional(readValue(path, other));
    if (data && llvm::any_of(ports, [&](const ingot_port &port) {
          return data->name == port.name && getForm(port) == getForm(other);
        }))
      return std::move(*data);
  }
  return readValue(path, likely, details);
}

/// Reads `input_0`, `input_1` and so on, or the same for the outputs.
static Expected<PortValues> readNumberedFiles(StringRef folder,
                                              StringRef prefix,
                                              const ingot_model &model) {
  bool areInputs = prefix == "input";
  ArrayRef<ingot_port> ports = areInputs ? getInputs(model) : getOutputs(model);
  const ingot_output_details *details =
      areInputs ? nullptr : getDetails(model).output_details;
  std::vector<PortData> found;
  for (size_t i = 0;; ++i) {
    std::string stem = joinPath(folder, prefix + "_" + Twine(i));
    std::string path = stem + (fs::exists(stem + ".pb") ? ".pb" : ".npy");
    if (!fs::exists(path))
      break;
    bool hasPort = i < ports.size();
    if (Error error =
            readUnplaced(path, hasPort ? ports[i] : ingot_port(), ports,
                         details && hasPort ? details + i : nullptr)
                .moveInto(found.emplace_back()))
      return error;
    if (areInputs)
      if (Error error = checkNotConstant(found.back().name, model))
        return error;
  }

  std::vector<std::string> names = getNames(ports);
  auto hasData = [&](StringRef name) {
    return llvm::any_of(found, [&](auto &data) { return data.name == name; });
  };
  auto hasPort = [&](const PortData &data) {
    return llvm::is_contained(names, data.name);
  };
  // Options may have left some of the graph's own ports out.
  if (llvm::all_of(names, hasData)) {
    llvm::erase_if(found, std::not_fn(hasPort));
  } else if (found.size() != ports.size() && !llvm::all_of(found, hasPort)) {
    bool mayOverride = areInputs && found.size() > ports.size() &&
                       getDetails(model).constant_input_count > 0;
    return makeError(
        "'" + folder + "' has " + Twine(found.size()) + " " + prefix +
        " files, but the model's " + prefix + "s are " + listNames(names) +
        (mayOverride ? "; one that has an initializer needs --override" : ""));
  }
  PortValues values(ports.size());
  if (Error error = assign(found, ports, values))
    return error;
  return values;
}

static PortValues matchMembers(ArrayRef<PortData> members, StringRef prefix,
                               ArrayRef<ingot_port> ports) {
  PortValues values(ports.size());
  for (auto [index, port] : llvm::enumerate(ports))
    for (const PortData &member : members)
      if (member.name == port.name ||
          (!values[index] && member.name == (prefix + Twine(index)).str()))
        values[index] = convertFor(member, port);
  return values;
}

Expected<DataSet> ingot::readDataSet(StringRef path, const ingot_model &model) {
  DataSet set;
  if (fs::is_directory(path)) {
    if (Error error =
            readNumberedFiles(path, "input", model).moveInto(set.inputs))
      return error;
    if (Error error =
            readNumberedFiles(path, "output", model).moveInto(set.outputs))
      return error;
    return set;
  }
  auto members = parseFile<std::vector<PortData>>(path, parseNpz);
  if (!members)
    return members.takeError();
  // `numpy.savez` calls the arrays that it is given no names for `arr_I`.
  bool unnamed = !members->empty() && members->front().name == "arr_0";
  set.inputs =
      matchMembers(*members, unnamed ? "arr_" : "input_", getInputs(model));
  set.outputs = matchMembers(*members, "output_", getOutputs(model));
  std::vector<std::string> names = getNames(getInputs(model));
  llvm::append_range(names, getNames(getOutputs(model)));
  for (const PortData &member : *members) {
    if (Error error = checkNotConstant(member.name, model))
      return error;
    auto [stem, number] = StringRef(member.name).rsplit('_');
    bool isNumbered = llvm::is_contained({"arr", "input", "output"}, stem) &&
                      !number.empty() && llvm::all_of(number, llvm::isDigit);
    if (!isNumbered && !llvm::is_contained(names, member.name))
      printMessage(DiagnosticSeverity::Warning, path,
                   "the array '" + member.name +
                       "' is neither an input nor an output" +
                       suggest(member.name, names));
  }
  return set;
}

/// Leaves a folder's outputs unread, as they may be those of other options.
static Expected<PortValues> readAllInputs(StringRef path,
                                          const ingot_model &model) {
  if (fs::is_directory(path))
    return readNumberedFiles(path, "input", model);
  Expected<DataSet> set = readDataSet(path, model);
  if (!set)
    return set.takeError();
  return std::move(set->inputs);
}

/// Splits at the last `=`, unless only an earlier one ends an input's name: a
/// path may hold one as well.
static std::pair<StringRef, StringRef>
splitNameAndPath(StringRef argument, ArrayRef<std::string> names) {
  for (StringRef name = argument; name.contains('=');) {
    name = name.rsplit('=').first;
    if (llvm::is_contained(names, name))
      return {name, argument.drop_front(name.size() + 1)};
  }
  if (!argument.contains('=') || fs::exists(argument))
    return {"", argument};
  return argument.rsplit('=');
}

/// Gives columns to the inputs that need a value and have none.
static Error fillFromTable(StringRef path, const ingot_model &model,
                           PortValues &values) {
  SmallVector<ingot_port> open;
  for (auto [value, port] : llvm::zip(values, getInputs(model)))
    if (!value && !(port.flags & INGOT_PORT_DEFAULT) &&
        !(port.flags & INGOT_PORT_OPTIONAL))
      open.push_back(port);
  if (open.empty())
    return makeError("the model has no input left for '" + path + "'");
  Expected<std::vector<PortData>> columns = readCsv(path, open);
  if (!columns)
    return columns.takeError();
  return assign(*columns, getInputs(model), values);
}

Expected<PortValues> ingot::readInputs(ArrayRef<std::string> arguments,
                                       const ingot_model &model) {
  std::vector<std::string> names = getNames(getInputs(model));
  PortValues values(names.size());
  std::vector<StringRef> unnamed, tables;
  for (StringRef argument : arguments) {
    auto [name, path] = splitNameAndPath(argument, names);
    if (name.empty() && (fs::is_directory(path) || path.ends_with(".npz"))) {
      Expected<PortValues> inputs = readAllInputs(path, model);
      if (!inputs)
        return inputs.takeError();
      for (auto [value, read] : llvm::zip(values, *inputs))
        if (read)
          value = std::move(read);
      continue;
    }

    if (name.empty()) {
      (isCsvFile(path) ? tables : unnamed).push_back(path);
      continue;
    }
    if (Error error = checkNotConstant(name, model))
      return error;
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      return makeError("the model has no input named '" + name +
                       "'; its inputs are " + listNames(names) +
                       suggest(name, names));
    Expected<PortData> data = readValue(path, model.inputs[index]);
    if (!data)
      return data.takeError();
    values[index] = convertFor(std::move(*data), model.inputs[index]);
  }

  SmallVector<ingot_port> open;
  for (auto [value, port] : llvm::zip(values, getInputs(model)))
    if (!value)
      open.push_back(port);
  std::vector<PortData> found;
  for (auto [i, path] : llvm::enumerate(unnamed)) {
    if (Error error =
            readUnplaced(path, i < open.size() ? open[i] : ingot_port(), open)
                .moveInto(found.emplace_back()))
      return error;
    if (Error error = checkNotConstant(found.back().name, model))
      return error;
  }
  if (unnamed.size() > open.size())
    return makeError("the model has no input left for '" +
                     unnamed[open.size()] + "'; its inputs are " +
                     listNames(names));
  if (Error error = assign(found, getInputs(model), values))
    return error;
  for (StringRef path : tables)
    if (Error error = fillFromTable(path, model, values))
      return error;
  return values;
}
