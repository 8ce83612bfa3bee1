//===- Csv.h - Rows of a table as inputs ------------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_CSV_H
#define INGOT_TOOLS_INGOT_DATA_CSV_H

#include "tools/ingot/Data/DataSet.h"

namespace ingot {

inline bool isCsvFile(StringRef path) {
  return path.ends_with_insensitive(".csv") ||
         path.ends_with_insensitive(".tsv");
}

/// Gives each port the column of its name. A port that is alone and has no such
/// column gets them all, as a matrix.
Expected<std::vector<PortData>> readCsv(StringRef path,
                                        ArrayRef<ingot_port> ports);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_CSV_H
