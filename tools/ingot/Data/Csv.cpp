//===- Csv.cpp - Rows of a table as inputs --------------------------------===//

#include "tools/ingot/Data/Csv.h"

#include "compiler/Driver/Files.h"
#include "compiler/Import/Names.h"
#include "tools/ingot/Script.h"
#include "llvm/Support/JSON.h"

using namespace ingot;

namespace {

struct Row {
  bool isEmpty() const {
    return llvm::all_of(cells,
                        [](StringRef cell) { return cell.trim().empty(); });
  }
  std::string describe() const { return "line " + std::to_string(line); }

  int64_t line = 0;
  std::vector<std::string> cells;
};

/// Which cells of which rows an input takes.
struct Selection {
  const Row *header = nullptr;
  ArrayRef<Row> rows;
  SmallVector<size_t> columns;
};

} // namespace

/// Leaves out blank lines, and the empty rows that end a spreadsheet.
static Expected<std::vector<Row>> readRows(StringRef path) {
  Expected<std::string> output =
      runScript("read_csv.py", {getAbsolutePath(path)}, "a CSV file");
  if (!output)
    return output.takeError();
  std::vector<Row> rows;
  for (StringRef line : llvm::split(*output, '\n')) {
    if (line.empty())
      continue;
    Expected<llvm::json::Value> value = llvm::json::parse(line);
    if (!value)
      return value.takeError();
    const llvm::json::Array *entries = value->getAsArray();
    if (!entries)
      return makeError(value->getAsString().value_or(line));
    if (entries->size() < 2)
      continue;
    Row &row = rows.emplace_back();
    row.line = entries->front().getAsInteger().value_or(0);
    for (const llvm::json::Value &cell : llvm::drop_begin(*entries))
      row.cells.emplace_back(cell.getAsString().value_or(""));
  }
  while (!rows.empty() && rows.back().cells.size() > 1 && rows.back().isEmpty())
    rows.pop_back();
  if (rows.empty())
    return makeError("it is empty");
  return rows;
}

/// Converters make an input's name of a column's, with underscores.
static bool isNamed(StringRef cell, StringRef name, bool exactly) {
  auto getLetters = [](StringRef text) {
    std::string letters = text.lower();
    llvm::erase_if(
        letters, [](char c) { return llvm::isASCII(c) && !llvm::isAlnum(c); });
    return letters;
  };
  return cell.trim() == name || (!exactly && !getLetters(name).empty() &&
                                 getLetters(cell) == getLetters(name));
}

static SmallVector<size_t> findColumns(const Row &header, StringRef name) {
  SmallVector<size_t> found;
  for (bool exactly : {true, false})
    if (found.empty())
      for (auto [i, cell] : llvm::enumerate(header.cells))
        if (isNamed(cell, name, exactly))
          found.push_back(i);
  return found;
}

/// The first row that names most inputs, as a title may stand above it.
static const Row *findHeader(ArrayRef<Row> rows, ArrayRef<ingot_port> ports) {
  constexpr size_t mostTitleRows = 20;
  const Row *best = nullptr;
  ptrdiff_t most = 0;
  for (const Row &row : rows.take_front(mostTitleRows)) {
    ptrdiff_t count = llvm::count_if(ports, [&](const ingot_port &port) {
      return !findColumns(row, port.name).empty();
    });
    if (count > most) {
      most = count;
      best = &row;
    }
  }
  return best;
}

static std::optional<double> parseReal(StringRef text) {
  for (StringRef missing : {"", "NA", "N/A", "NaN", "null"})
    if (text.equals_insensitive(missing))
      return NAN;
  double real = 0;
  return llvm::to_float(text, real) ? std::optional(real) : std::nullopt;
}

static std::optional<uint64_t> parseBits(StringRef text, DType type) {
  text = text.trim();
  if (isFloat(type)) {
    std::optional<double> real = parseReal(text);
    if (!real)
      return std::nullopt;
    llvm::APFloat rounded(*real);
    bool inexact = false;
    rounded.convert(getFloatSemantics(type), llvm::APFloat::rmNearestTiesToEven,
                    &inexact);
    return rounded.bitcastToAPInt().getZExtValue();
  }
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    return text.size() == 4;
  // Spreadsheets and pandas write whole numbers as 3.0 too.
  if (auto [whole, fraction] = text.split('.');
      fraction == "0" || fraction == "00")
    text = whole;
  text.consume_front("+");
  int64_t value = 0;
  uint64_t size = 0;
  unsigned bits = getBitWidth(type);
  if (isSigned(type)
          ? text.getAsInteger(10, value) || !llvm::isIntN(bits, value)
          : text.getAsInteger(10, size) || !llvm::isUIntN(bits, size))
    return std::nullopt;
  return isSigned(type) ? static_cast<uint64_t>(value) : size;
}

static Expected<Array> convert(const Selection &selection,
                               const ingot_port &port) {
  Array array = {DType(port.type), {std::ssize(selection.rows)}, {}};
  if (port.rank == 2)
    array.shape.push_back(std::ssize(selection.columns));
  for (const Row &row : selection.rows) {
    const Row &first = selection.header ? *selection.header : selection.rows[0];
    if (row.cells.size() != first.cells.size())
      return makeError(row.describe() + " has " + Twine(row.cells.size()) +
                       " cells, but " + first.describe() + " has " +
                       Twine(first.cells.size()));
    if (row.cells.size() > 1 && row.isEmpty())
      return makeError(row.describe() + " has only empty cells; delete it, or "
                                        "write NaN for a missing number");
    for (size_t column : selection.columns) {
      const std::string &cell = row.cells[column];
      if (array.type == DType::String) {
        array.strings.push_back(cell);
        continue;
      }
      std::optional<uint64_t> bits = parseBits(cell, array.type);
      if (!bits)
        return makeError(
            row.describe() + ", column " +
            (selection.header ? "'" + first.cells[column] + "'"
                              : std::to_string(column + 1)) +
            ": '" + StringRef(cell).take_front(60) +
            "' is not a number of type " + getName(array.type) +
            (StringRef(cell).contains(',')
                 ? "; write a decimal point, and no separator of thousands"
                 : ""));
      llvm::append_range(array.bytes,
                         ArrayRef(reinterpret_cast<const char *>(&*bits),
                                  getByteWidth(array.type)));
    }
  }
  return array;
}

/// Numbers may have a row of names above them, and pandas' index beside them.
static Expected<Selection> selectMatrix(ArrayRef<Row> rows,
                                        const ingot_port &port) {
  Selection selection = {nullptr, rows, {}};
  const std::vector<std::string> &first = rows[0].cells;
  auto isWord = [](StringRef cell) { return !parseReal(cell.trim()); };
  auto isOwnPosition = [&](const std::string &cell) {
    return cell == std::to_string(&cell - first.data() - first[0].empty()) ||
           (cell.empty() && &cell == first.data());
  };
  if (DType(port.type) == DType::String ||
      2 * llvm::count_if(first, isWord) >= std::ssize(first) ||
      (first.size() > 1 && llvm::all_of(first, isOwnPosition))) {
    selection.header = rows.data();
    selection.rows = rows.drop_front();
  }
  size_t start = selection.header && first.size() > 1 && first[0].empty();
  llvm::append_range(selection.columns, llvm::seq(start, first.size()));
  int64_t width = port.rank == 2 ? port.axes[1].size : 1;
  if (width >= 0 && width != std::ssize(selection.columns))
    return makeError(rows[0].describe() + " has no column '" + port.name +
                     "', and its " + Twine(selection.columns.size()) +
                     " columns are not the " + Twine(width) +
                     " that this input takes");
  return selection;
}

static Expected<Selection> selectColumn(ArrayRef<Row> rows, const Row &header,
                                        const ingot_port &port) {
  SmallVector<size_t> columns = findColumns(header, port.name);
  if (columns.empty())
    return makeError(header.describe() + " has no column '" + port.name +
                     "'; it has " + listNames(header.cells) +
                     suggest(port.name, header.cells));
  if (columns.size() > 1)
    return makeError(header.describe() + " has the column '" + port.name +
                     "' twice");
  return Selection{&header, rows.drop_front(&header + 1 - rows.data()),
                   columns};
}

static Expected<std::vector<PortData>> readPorts(StringRef path,
                                                 ArrayRef<ingot_port> ports) {
  std::vector<Row> rows;
  if (Error error = readRows(path).moveInto(rows))
    return error;
  const Row *header = findHeader(rows, ports);
  std::vector<PortData> inputs;
  for (const ingot_port &port : ports) {
    if (port.kind != INGOT_TENSOR || port.rank < 1 || port.rank > 2)
      return makeError("the input '" + Twine(port.name) +
                       "' is neither a vector nor a matrix");
    bool isMatrix = ports.size() == 1 &&
                    (!header || (port.rank == 2 && port.axes[1].size > 1));
    Expected<Selection> selection =
        isMatrix ? selectMatrix(rows, port)
                 : selectColumn(rows, header ? *header : rows[0], port);
    if (!selection)
      return selection.takeError();
    Expected<Array> array = convert(*selection, port);
    if (!array)
      return array.takeError();
    inputs.push_back({port.name, INGOT_TENSOR, {std::move(*array)}});
  }
  return inputs;
}

Expected<std::vector<PortData>> ingot::readCsv(StringRef path,
                                               ArrayRef<ingot_port> ports) {
  Expected<std::vector<PortData>> inputs = readPorts(path, ports);
  if (!inputs)
    return makeError("cannot read '" + path +
                     "': " + llvm::toString(inputs.takeError()));
  return inputs;
}
