// An unknown op is kept, and invalid IR is let through on request.
// RUN: %opt %s --allow-unregistered-dialect --disable-verify -p core-cse,core-dce | filecheck %s
// RUN: not %opt %s --allow-unregistered-dialect 2>&1 | filecheck %s --check-prefix=VERIFIED

// CHECK-COUNT-2: "other.op"
func.func @f() {
  %0 = "other.op"() : () -> i64
  %1 = "other.op"() : () -> i64
  //      VERIFIED: lenient.mlir:[[# @LINE + 3]]:3: error: there is no function @missing
  // VERIFIED-NEXT: | func.call @missing() : () -> ()
  // VERIFIED-NEXT: | ^
  func.call @missing() : () -> ()
  func.return
}
