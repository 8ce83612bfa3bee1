//===- Errors.h - The kinds of failure that callers tell apart --*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_ERRORS_H
#define INGOT_COMPILER_DRIVER_ERRORS_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace ingot {
using namespace mlir;
using llvm::Error;
using llvm::Expected;

/// The options are at fault, not the model or the data.
class UsageError : public llvm::ErrorInfo<UsageError, llvm::StringError> {
public:
  static inline char ID = 0;
  explicit UsageError(const Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
};

/// The cause has already been shown to the user.
class ReportedError : public llvm::ErrorInfo<ReportedError, llvm::StringError> {
public:
  static inline char ID = 0;
  ReportedError() : ErrorInfo("failed", llvm::inconvertibleErrorCode()) {}
};

inline Error makeError(const Twine &message) {
  return llvm::createStringError(message);
}
inline Error makeUsageError(const Twine &message) {
  return llvm::make_error<UsageError>(message);
}
inline Error makeReportedError() { return llvm::make_error<ReportedError>(); }

/// `cannot write 'out/bert.h': No space left on device`.
inline Error makeFileError(StringRef verb, const Twine &path,
                           std::error_code code) {
  return makeError("cannot " + verb + " '" + path + "': " + code.message());
}

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_ERRORS_H
