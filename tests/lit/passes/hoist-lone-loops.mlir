// RUN: %opt %s -p erase-checks,hoist-checks | filecheck %s

host.export "start" = @start [] main

// CHECK-LABEL: func.func private @once
// CHECK-NOT: check.fallback
func.func private @once(%k: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %ten = arith.constant 10 : i64
  cf.br ^loop(%zero, %zero : i64, i64)
^loop(%i: i64, %last: i64):
  %more = arith.cmpi slt, %i, %ten : i64
  cf.cond_br %more, ^body, ^done
^body:
  %term = check.muli %i, %k overflow #check.trap<"product"> : i64
  %next = arith.addi %i, %one : i64
  cf.br ^loop(%next, %term : i64, i64)
^done:
  func.return %last : i64
}

// CHECK-LABEL: func.func private @again_and_again
// CHECK: check.fallback
func.func private @again_and_again(%k: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %ten = arith.constant 10 : i64
  cf.br ^loop(%zero, %zero : i64, i64)
^loop(%i: i64, %last: i64):
  %more = arith.cmpi slt, %i, %ten : i64
  cf.cond_br %more, ^body, ^done
^body:
  %term = check.muli %i, %k overflow #check.trap<"product"> : i64
  %next = arith.addi %i, %one : i64
  cf.br ^loop(%next, %term : i64, i64)
^done:
  func.return %last : i64
}

func.func private @start() {
  %two = arith.constant 2 : i64
  %first = func.call @once(%two) : (i64) -> i64
  cf.br ^grow(%first : i64)
^grow(%k: i64):
  %larger = func.call @again_and_again(%k) : (i64) -> i64
  cf.br ^grow(%larger : i64)
}
