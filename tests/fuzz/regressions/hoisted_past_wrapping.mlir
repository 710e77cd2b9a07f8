func.func private @entry(%p0: i64, %p1: i64, %p2: i64) -> (i64) {
  %v0 = arith.constant 1 : i64
  cf.br ^b1(%v0 : i64)
^b1(%v4: i64):
  %v6 = arith.cmpi sle, %v4, %p0 : i64
  cf.cond_br %v6, ^b5, ^b3(%v4 : i64)
^b5:
  %v7 = arith.subi %p2, %v4 : i64
  %v8 = arith.cmpi slt, %v7, %p1 : i64
  check.require "post" %v8 else #check.trap<"post">
  cf.br ^b2(%v4 : i64)
^b2(%v9: i64):
  %v10 = arith.constant 2 : i64
  %v11 = check.addi %v9, %v10 overflow #check.trap<"overflow ", " ", ""> : i64
  cf.br ^b1(%v11 : i64)
^b3(%v12: i64):
  func.return %p1 : i64
}
host.export "entry" = @entry ["p0", "p1", "p2"]
// RUN: newel-opt %s -p hoist-checks --print-debuginfo -o %t.mlir
// RUN: not newel run %t.mlir --tier interp --call entry 5 -9223372036854775807 -9223372036854775807 > %t.out 2>&1
// RUN: filecheck %s --input-file %t.out
// CHECK: post
// CHECK: .mlir:10:
// `%p2 - %v4` wraps at its low end, though only its high end is compared.
