//===- Npy.h - NumPy's files ------------------------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_NPY_H
#define INGOT_TOOLS_INGOT_DATA_NPY_H

#include "tools/ingot/Data/Array.h"

namespace ingot {

/// Takes either byte order, and C or Fortran order.
Expected<Array> parseNpy(StringRef contents);

/// The arrays of an `.npz` archive, compressed or not, with their names.
Expected<std::vector<PortData>> parseNpz(StringRef contents);

/// Integers narrower than a byte are written as bytes, and floats that NumPy
/// lacks as raw elements, which is how ml_dtypes saves them.
void writeNpy(const Array &array, raw_ostream &os);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_NPY_H
