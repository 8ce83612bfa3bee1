//===- Files.cpp - Opening a model and its external data ------------------===//

#include "compiler/Import/Reader/Source.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace ingot;
namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

Bytes ingot::mapFile(StringRef path, const Twine &what) {
  fs::file_status status;
  if (std::error_code error = fs::status(path, status))
    throw FileError("cannot read " + what + ": " + error.message());
  if (!fs::is_regular_file(status))
    throw FileError(
        "cannot read " + what + ": it is " +
        (fs::is_directory(status) ? "a folder" : "not a regular file"));
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!opened)
    throw FileError("cannot read " + what + ": " + opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> buffer = std::move(*opened);
  return {{buffer->getBufferStart(), buffer->getBufferSize()}, buffer};
}

static std::string resolveLinks(StringRef path) {
  SmallString<256> real;
  return fs::real_path(path, real) ? std::string() : std::string(real);
}

static bool isInside(StringRef path, StringRef folder) {
  return !folder.empty() && path.consume_front(folder) &&
         (folder.ends_with("/") || path.starts_with("/"));
}

Bytes ingot::mapExternalData(Source &source, StringRef location) {
  if (auto open = source.externalData.find(location);
      open != source.externalData.end())
    return open->second;

  std::string what = ("the external data file '" + location + "'").str();
  if (location.empty() || location.contains('\0'))
    throw FileError("its external data has no valid location");
  SmallString<256> relative(location);
  paths::remove_dots(relative, /*remove_dot_dot=*/true);
  if (paths::is_absolute(relative) || relative == ".." ||
      relative.starts_with("../"))
    throw FileError(what + " lies outside the model's folder");

  StringRef parent = paths::parent_path(source.path);
  SmallString<256> path(parent);
  paths::append(path, relative);
  std::string real = resolveLinks(path);
  if (real.empty())
    throw FileError("cannot find " + what +
                    "; it must be copied along with the model");

  // In the Hugging Face cache the model and its data are both links into one
  // folder of blobs, so the folder that really holds the model counts too.
  std::string realModel = resolveLinks(source.path);
  if (!isInside(real, resolveLinks(parent.empty() ? "." : parent)) &&
      paths::parent_path(real) != paths::parent_path(realModel))
    throw FileError(what + " is a link that leads outside the model's folder");

  Bytes bytes = mapFile(real, what);
  source.externalPaths.emplace_back(path);
  return source.externalData[location] = bytes;
}

static Metadata readMetadata(const onnx::ModelProto &model) {
  Metadata metadata = {model.producer_name(),
                       model.graph().name(),
                       model.domain(),
                       model.doc_string(),
                       model.graph().doc_string(),
                       model.model_version(),
                       {}};
  for (const onnx::StringStringEntryProto &entry : model.metadata_props())
    metadata.properties.emplace_back(entry.key(), entry.value());
  return metadata;
}

ModelDef ingot::readModel(StringRef path, ArrayRef<std::string> functionFiles,
                          std::vector<std::string> &files) {
  auto source = std::make_shared<Source>();
  source->path = path.str();
  source->bytes = mapFile(path, "the file");
  files.push_back(source->path);
  for (const std::string &other : functionFiles) {
    try {
      Bytes bytes = mapFile(other, "the file");
      parseFunctions({bytes.data.data(), bytes.data.size()}, *source);
    } catch (const FileError &error) {
      throw FileError("--functions '" + other + "': " + error.what());
    }
    files.push_back(other);
  }
  const onnx::ModelProto &model = parseModel(*source);
  GraphDef graph = convertModel(model, source);
  llvm::append_range(files, source->externalPaths);
  return {std::move(graph), readMetadata(model), source->strings};
}
