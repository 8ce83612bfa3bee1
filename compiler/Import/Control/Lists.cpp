//===- Lists.cpp - Calls for the runtime's lists --------------------------===//

#include "compiler/Import/Control/Lists.h"

using namespace ingot;

Expr ingot::callFor(GraphBuilder &b, rt::Function callee,
                    ArrayRef<CallArgument> arguments) {
  Type type = b.getI64Type();
  if (rt::getInfo(callee).result == rt::Kind::List)
    type = graph::HandleType::get(b.getContext());
  return b.call(callee, arguments, type)[0];
}

Expr ingot::callForTensor(GraphBuilder &b, rt::Function callee,
                          ArrayRef<CallArgument> arguments, DType type,
                          ArrayRef<Dim> shape) {
  Type tensor = b.getTensorType(type, shape);
  return b.call(callee, arguments, tensor)[0];
}

void ingot::insertItem(Expr list, Dim position, Expr item) {
  GraphBuilder &b = list.getBuilder();
  b.call(rt::Function::InsertItem,
         {list, position, item, b.dim(getByteWidth(item.getType())),
          item.getShape()});
}

void ingot::releaseLists(GraphBuilder &b, Operation *mark) {
  Block *block = b.getInsertionBlock();
  SmallVector<Value> lists;
  for (Operation &op :
       llvm::make_range(mark ? std::next(mark->getIterator()) : block->begin(),
                        block->end()))
    for (Value result : op.getResults())
      if (isa<graph::HandleType>(result.getType()))
        lists.push_back(result);
  for (Value list : lists)
    b.call(rt::Function::ReleaseList, {list});
}
