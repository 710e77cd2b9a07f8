// RUN: %opt %s -p core-fold,core-dce --print-between-passes --time-passes -o %t | filecheck %s --check-prefix=BETWEEN
// RUN: filecheck %s < %t
// RUN: cp %s %t.txt && %opt -f mlir %t.txt --tier release | filecheck %s
// RUN: %opt - -p canonicalize < %s | filecheck %s

// BETWEEN: Pass core-fold took
// BETWEEN: IR after core-fold:
// BETWEEN: arith.constant 2

// CHECK-LABEL: @four
// CHECK-NEXT: arith.constant 4
// CHECK-NEXT: func.return
func.func @four() -> i64 {
  %two = arith.constant 2 : i64
  %r = arith.addi %two, %two : i64
  func.return %r : i64
}
