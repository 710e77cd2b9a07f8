// Each check that goes stands beside the nearest one that must stay.
// RUN: %opt %s -p erase-checks | filecheck %s

// CHECK-LABEL: @overflow
func.func @overflow(%a: i8) {
  %x = arith.extsi %a : i8 to i16
  %c256 = arith.constant 256 : i16
  %c257 = arith.constant 257 : i16
  // CHECK: arith.muli %x, %c256 overflow<nsw>
  // CHECK-NEXT: check.muli %x, %c257
  %0 = check.muli %x, %c256 overflow #check.deopt : i16
  %1 = check.muli %x, %c257 overflow #check.deopt : i16
  func.return
}

// CHECK-LABEL: @below_a_branch
func.func @below_a_branch(%i: i64, %n: i64) {
  %one = arith.constant 1 : i64
  %less = arith.cmpi slt, %i, %n : i64
  cf.cond_br %less, ^yes, ^no
^yes:
  // CHECK: arith.addi %i, %one
  // CHECK-NEXT: check.addi %n, %one
  %0 = check.addi %i, %one overflow #check.deopt : i64
  %1 = check.addi %n, %one overflow #check.deopt : i64
  func.return
^no:
  // CHECK: check.addi %i, %one
  %2 = check.addi %i, %one overflow #check.deopt : i64
  func.return
}

// CHECK-LABEL: @divisions
func.func @divisions(%a: i64, %b: i64) {
  %minus_two = arith.constant -2 : i64
  %minus_one = arith.constant -1 : i64
  // CHECK: check.divsi %a, %minus_two : i64
  // CHECK-NEXT: check.divsi %a, %minus_one overflow #check.deopt : i64
  // CHECK-NEXT: check.remui %a, %b zero #check.deopt
  %0 = check.divsi %a, %minus_two zero #check.deopt overflow #check.deopt : i64
  %1 = check.divsi %a, %minus_one zero #check.deopt overflow #check.deopt : i64
  %2 = check.remui %a, %b zero #check.deopt : i64
  func.return
}

// CHECK-LABEL: @bounds
func.func @bounds(%a: i64) {
  %seven = arith.constant 7 : i64
  %eight = arith.constant 8 : i64
  // CHECK: %i = arith.andi
  %i = arith.andi %a, %seven : i64
  // CHECK-NEXT: check.bounds %i, %seven
  check.bounds %i, %eight else #check.deopt : i64
  check.bounds %i, %seven else #check.deopt : i64
  func.return
}

// CHECK-LABEL: @only_a_check_that_stops_is_a_fact
func.func @only_a_check_that_stops_is_a_fact(%p: i1, %q: i1) {
  // CHECK-NEXT: check.require "handled" %p
  // CHECK-NEXT: check.require "stops" %p
  // CHECK-NEXT: check.assume %q
  // CHECK-NEXT: func.return
  %failed = check.require "handled" %p else #check.handle : i1
  check.require "stops" %p else #check.deopt
  check.require "known" %p else #check.deopt
  check.assume %q
  check.require "assumed" %q else #check.deopt
  func.return
}

// CHECK-LABEL: @depth
func.func @depth() {
  %one = arith.constant 1 : i64
  // CHECK: %[[TWO:.*]] = arith.addi %one
  // CHECK-NEXT: check.depth %[[TWO]] limit 2
  %two = check.depth %one limit 2 else #check.deopt
  %three = check.depth %two limit 2 else #check.deopt
  func.return
}

// Ten steps of 12 fit a byte, and ten of 13 do not.
// CHECK-LABEL: @sums_in_a_counted_loop
func.func @sums_in_a_counted_loop() {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %ten = arith.constant 10 : i8
  %twelve = arith.constant 12 : i8
  %thirteen = arith.constant 13 : i8
  cf.br ^loop(%zero, %zero, %zero : i8, i8, i8)
^loop(%i: i8, %s: i8, %t: i8):
  // CHECK: arith.addi %s, %twelve
  // CHECK-NEXT: check.addi %t, %thirteen
  // CHECK-NEXT: arith.addi %i, %one
  %next_s = check.addi %s, %twelve overflow #check.deopt : i8
  %next_t = check.addi %t, %thirteen overflow #check.deopt : i8
  %next_i = check.addi %i, %one overflow #check.deopt : i8
  %more = arith.cmpi slt, %next_i, %ten : i8
  cf.cond_br %more, ^loop(%next_i, %next_s, %next_t : i8, i8, i8), ^done
^done:
  func.return
}

// CHECK-LABEL: @an_endless_count_stays
// CHECK: check.addi %i, %one
func.func @an_endless_count_stays() {
  %one = arith.constant 1 : i64
  cf.br ^loop(%one : i64)
^loop(%i: i64):
  %next = check.addi %i, %one overflow #check.deopt : i64
  cf.br ^loop(%next : i64)
}

// CHECK-LABEL: @irreducible
// CHECK: check.addi %x, %one
// CHECK: arith.subi %y, %one
func.func @irreducible(%c: i1) {
  %one = arith.constant 1 : i64
  cf.cond_br %c, ^left(%one : i64), ^right(%one : i64)
^left(%x: i64):
  %up = check.addi %x, %one overflow #check.deopt : i64
  cf.br ^right(%up : i64)
^right(%y: i64):
  %down = check.subi %y, %one overflow #check.deopt : i64
  cf.br ^left(%y : i64)
}

// CHECK-LABEL: @facts_enter_a_region_but_do_not_leave_it
func.func @facts_enter_a_region_but_do_not_leave_it(%c: i1, %p: i1, %q: i1) {
  check.require "before" %p else #check.deopt
  // CHECK: scf.if
  scf.if %c {
    // CHECK-NEXT: check.require "inside" %q
    check.require "known" %p else #check.deopt
    check.require "inside" %q else #check.deopt
  }
  // CHECK: check.require "after" %q
  check.require "after" %q else #check.deopt
  func.return
}
