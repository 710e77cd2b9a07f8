// RUN: %opt %s -p 'erase-checks{hints=true}' | filecheck %s
// RUN: %opt %s -p convert-core-to-llvm -t llvm | filecheck %s --check-prefix LLVM

// LLVM: define {{.*}}@"fn.low_byte"({{.*}}) memory(none)
func.func private @low_byte(%x: i64) -> i64 {
  %mask = arith.constant 255 : i64
  %byte = arith.andi %x, %mask : i64
  func.return %byte : i64
}

// It writes its trap to the context.
// LLVM: define {{.*}}@"caller"({{.*}}) nounwind
// CHECK-LABEL: @caller
func.func @caller(%x: i64) -> i64 {
  %byte = func.call @low_byte(%x) : (i64) -> i64
  // CHECK: %[[LOW:.*]] = arith.cmpi sge, %byte
  // CHECK-NEXT: check.assume %[[LOW]]
  // CHECK-NEXT: arith.constant 255
  // CHECK-NEXT: %[[HIGH:.*]] = arith.cmpi sle, %byte
  // CHECK-NEXT: check.assume %[[HIGH]]
  %sum = check.addi %x, %byte overflow #check.trap<"overflow"> : i64
  func.return %sum : i64
}
