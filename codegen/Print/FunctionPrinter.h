//===- FunctionPrinter.h - A lowered function as C++ ------------*- C++ -*-===//
//
// The printer decides nothing about the computation. Its only choices are
// names, and which values stand inside the expression that uses them.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_CODEGEN_PRINT_FUNCTIONPRINTER_H
#define INGOT_CODEGEN_PRINT_FUNCTIONPRINTER_H

#include "codegen/Print/Program.h"
#include "dialects/Kernel/KernelOps.h"
#include "mlir/Support/IndentedOstream.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

class FunctionPrinter {
public:
  /// Adds the launches that it prints to `program`.
  FunctionPrinter(raw_ostream &os, Program &program)
      : os(os), program(program) {}

  /// `head` is what stands before the parameters.
  LogicalResult print(func::FuncOp function, const Twine &head);

private:
  /// How tightly an expression's outermost operator binds.
  enum class Binding : uint8_t { Logical, Comparison, Sum, Product, Primary };
  struct Expression {
    std::string text;
    Binding binding = Binding::Primary;
  };

  // Expressions, in PrintExpressions.cpp. The text is empty for an operation
  // that is not one.
  Expression express(Operation *op);
  Expression expressOperator(Operation *op);
  std::string expressCast(Operation *op);
  std::string expressAccess(Operation *op);
  std::string expressCall(StringRef callee, ValueRange operands,
                          StringRef first = "");
  std::string expressAddress(Value buffer, Value offset);
  std::string express(kernel::CallOp op);
  std::string express(rt::StructOp op);
  /// The expression for a value, in parentheses if it binds less than `least`.
  std::string use(Value value, Binding least = Binding::Logical);

  // Statements, in PrintStatements.cpp.
  void print(Block &block);
  void print(Operation *op);
  void print(scf::ForOp op);
  void print(scf::WhileOp op);
  void print(scf::IfOp op);
  void print(kernel::CallOp op);
  void print(kernel::LaunchOp op);
  void print(rt::TunedOp op);
  void printVectorLoop(scf::ForOp op, kernel::LanesOp lanes);
  /// Ends the call that is being printed, with its regions as lambdas.
  void printCallbacks(Operation *call);
  /// Names the nodes of a launch, and tells the profiler of it.
  void printMark(Location location, StringRef flops);
  void printWeightOffsets(func::FuncOp function);
  void printBody(Block &block, ValueRange targets = {});
  void printAssignments(ValueRange targets, ValueRange values);
  void printValue(Value value, const Expression &expression);
  /// Gives a value a new name, and returns that with its type.
  std::string declare(Value value, StringRef hint = "",
                      StringRef qualifier = "");
  void declareVariables(ValueRange variables, ValueRange inits);
  void alias(ValueRange values, ValueRange originals);

  raw_indented_ostream os;
  Program &program;
  DenseMap<Value, Expression> expressions;
  llvm::StringMap<unsigned> names;
  DenseMap<uint64_t, std::string> weightNames;
  bool complete = true;
};

} // namespace ingot

#endif // INGOT_CODEGEN_PRINT_FUNCTIONPRINTER_H
