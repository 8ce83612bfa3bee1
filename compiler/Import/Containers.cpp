//===- Containers.cpp - Sequences and optionals ---------------------------===//

#include "compiler/Import/Datum.h"

using namespace ingot;

Datum ingot::importContainerInput(GraphBuilder &b, int64_t index,
                                  const ValueDef &input) {
  b.fail("sequences and optionals are not supported");
}

void ingot::exportContainer(GraphBuilder &b, int64_t index,
                            const Container &container, Port &port) {
  b.fail("sequences and optionals are not supported");
}
