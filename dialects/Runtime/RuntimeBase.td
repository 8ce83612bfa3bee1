//===- RuntimeBase.td - The runtime dialect and the target ----------------===//

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Rt_Dialect : Dialect {
  let name = "rt";
  let cppNamespace = "::ingot::rt";
  let summary = "What the runtime offers, and what the target can do";
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

// vectors  of 32-bit lanes, and the tuned kernels that use them
// fpu      floating point is sure to be in hardware
// threads  a run may use several
// heap     there is an allocator without the caller's help
// room     more code, larger weights and more workspace may buy speed
defvar capabilities = ["Vectors", "Fpu", "Threads", "Heap", "Room"];

def Rt_Capability : I32BitEnum<"Capability", "what a target has",
    !listconcat([I32BitEnumCaseNone<"None", "none">],
                !foreach(i, !range(capabilities), I32BitEnumCaseBit<
                    capabilities[i], i, !tolower(capabilities[i])>))> {
  let cppNamespace = "::ingot::rt";
  let separator = ", ";
}

def Rt_TargetAttr : EnumAttr<Rt_Dialect, Rt_Capability, "target"> {
  let assemblyFormat = "`<` $value `>`";
}

def Rt_Tuned : OpInterface<"TunedOp"> {
  let cppNamespace = "::ingot::rt";
  let description = [{
    A tuned kernel. Its C++ function takes the environment, the operands, and
    each region that has a block as a callback.
  }];
  let methods = [
    InterfaceMethod<"", "::llvm::StringRef", "getCallee">,
    InterfaceMethod<"A path in the runtime", "::llvm::StringRef", "getHeader">,
    InterfaceMethod<"", "::ingot::rt::Products", "getProducts">];
  let verify = [{ return ::ingot::rt::verifyEpilogues($_op); }];
}

def Rt_Struct : OpInterface<"StructOp"> {
  let cppNamespace = "::ingot::rt";
  let description = [{
    Makes a structure for the tuned kernel that follows, and declares that
    kernel's effects on the buffers in it.
  }];
  let methods = [
    InterfaceMethod<"Null for one that is absent",
                    "::ingot::rt::Members", "getMembers">];
}
