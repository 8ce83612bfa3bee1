//===- Parse.cpp - Telling what a file is, and parsing it -----------------===//

#include "compiler/Import/Reader/Source.h"

#include "onnx/defs/parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;

namespace {

/// A kind of file that people mistake for an ONNX model.
struct Lookalike {
  size_t offset;
  StringLiteral magic, explanation;
};

constexpr Lookalike lookalikes[] = {
    {0, "version https://git-lfs",
     "a Git LFS pointer, not the model; fetch it with 'git lfs pull'"},
    {0, "PK\3\4",
     "a zip archive, such as a PyTorch checkpoint; export the model with "
     "torch.onnx.export, or unpack the archive"},
    {0, "\x80\2",
     "a Python pickle, such as an old PyTorch checkpoint; export the model to "
     "ONNX"},
    {0, "\x80\4", "a Python pickle; export the model to ONNX"},
    {4, "TFL3", "a TFLite model; convert it to ONNX with tf2onnx"},
    {4, "ORTM",
     "in onnxruntime's own format; use the .onnx file that it was made from"},
    {0, "GGUF", "a GGUF model; export the original model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it to ONNX"},
    {0, "\x93NUMPY", "a NumPy array, not a model"},
    {0, "\177ELF", "a compiled program or library, not an ONNX model"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
};

} // namespace

static void refuseLookalikes(StringRef file) {
  if (file.ltrim().empty())
    throw FileError("the file is empty");
  for (const Lookalike &kind : lookalikes)
    if (file.substr(kind.offset).starts_with(kind.magic))
      throw FileError("the file is " + kind.explanation);
  if (file.substr(4).starts_with(StringRef("\0\0\0\0{\"", 6)))
    throw FileError("the file is in the safetensors format, which holds only "
                    "weights; export the model to ONNX");
  file.consume_front("\xef\xbb\xbf");
  for (StringRef tag :
       {"<!doctype", "<html", "<head", "<body", "<?xml", "<!--"})
    if (file.ltrim().starts_with_insensitive(tag))
      throw FileError("the file is an HTML or XML page, not a model; the "
                      "download probably failed");
  if (file.ltrim().starts_with("{"))
    throw FileError("the file is JSON, not an ONNX model");
}

/// A binary model starts with tags and lengths, some of them control codes.
static bool isText(StringRef file) {
  return llvm::all_of(file.take_front(256), [](char c) {
    return llvm::isSpace(c) || static_cast<unsigned char>(c) >= ' ';
  });
}

/// libonnx's parser recurses once per bracket, without a limit of its own.
static void checkNesting(StringRef text) {
  constexpr int maxDepth = 100;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    } else if (text[i] == '(' || text[i] == '{') {
      if (++depth > maxDepth)
        throw FileError("brackets nest more than " + Twine(maxDepth) + " deep");
    } else if (text[i] == ')' || text[i] == '}') {
      depth = std::max(depth - 1, 0);
    }
  }
}

static void parseText(StringRef file, onnx::ModelProto &model) {
  checkNesting(file);
  std::string text = file.str(), problem;
  try {
    onnx::Common::Status status = onnx::OnnxParser::Parse(model, text.c_str());
    if (status.IsOK())
      return;
    problem = status.ErrorMessage();
  } catch (const std::exception &error) {
    problem = std::string("a number cannot be read (") + error.what() + ")";
  }
  llvm::replace(problem, '\n', ' ');
  throw FileError("the file is text, but not a model in ONNX's text form: " +
                  StringRef(problem).take_front(400));
}

static void parseBinary(StringRef file, onnx::ModelProto &model) {
  std::optional<std::string> light = detachWeights(file);
  // Writers put the IR version, which is field 1, first.
  if (!light && file.front() == '\x08')
    throw FileError("the model is truncated or damaged: it ends in the middle "
                    "of a field, after " +
                    Twine(file.size()) + " bytes; download or copy it again");
  if (!light || !model.ParseFromString(*light))
    throw FileError("the file is not an ONNX model, or is damaged");
}

const onnx::ModelProto &ingot::parseModel(Source &source) {
  StringRef file(source.bytes.data.data(), source.bytes.data.size());
  refuseLookalikes(file);
  auto &model =
      *google::protobuf::Arena::Create<onnx::ModelProto>(&source.arena);
  if (isText(file))
    parseText(file, model);
  else
    parseBinary(file, model);
  if (!model.has_graph())
    throw FileError("the file holds no graph: it is truncated, or is not an "
                    "ONNX model");
  return model;
}

void ingot::parseFunctions(StringRef file, Source &source) {
  refuseLookalikes(file);
  auto &model =
      *google::protobuf::Arena::Create<onnx::ModelProto>(&source.arena);
  if (isText(file))
    parseText(file, model);
  else if (!model.ParseFromString(file.str()))
    throw FileError("the file is not an ONNX model, or is damaged");
  if (model.functions().empty())
    throw FileError("the file defines no functions");
  for (const onnx::FunctionProto &function : model.functions())
    source.addedFunctions.push_back(&function);
}
