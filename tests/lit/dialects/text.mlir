// Text that is not ASCII comes back as it was, wherever it stands.
// RUN: %opt %s --print-debuginfo | %opt --print-debuginfo | filecheck %s
// RUN: cp %s %t.größe.mlir && %opt %t.größe.mlir --print-debuginfo | not %opt -t llvm 2>&1 | filecheck %s --check-prefix=NAME

// NAME: größe.mlir:[[# @LINE + 2]]:1: error:
// CHECK: func.func @"gr\C3\B6\C3\9Fe"
func.func @"größe"(%ok: i1) {
  // CHECK-NEXT: cf.assert %ok, "\C3\A9" loc("\C3\BC.src":7:9)
  cf.assert %ok, "é" loc("ü.src":7:9)
  // CHECK-NEXT: func.call @"gr\C3\B6\C3\9Fe"
  func.call @"größe"(%ok) : (i1) -> ()
  func.return
}
