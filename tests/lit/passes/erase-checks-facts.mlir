// What is known beyond intervals, with no solver. Each erased check stands beside one that stays.
// RUN: %opt %s -p 'erase-checks{solver=false}' | filecheck %s

// CHECK-LABEL: @relations
func.func @relations(%i: i64, %n: i64, %length: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %natural = arith.cmpi sge, %i, %zero : i64
  %below = arith.cmpi slt, %i, %n : i64
  %within = arith.cmpi sle, %n, %length : i64
  check.assume %natural
  check.assume %below
  check.assume %within
  %next = arith.addi %i, %one : i64
  // CHECK-NOT: check.bounds %i,
  // CHECK: check.bounds %next, %length
  check.bounds %i, %length else #check.deopt : i64
  check.bounds %next, %length else #check.deopt : i64
  func.return
}

// CHECK-LABEL: @known_bits
func.func @known_bits(%a: i64, %b: i64) {
  %one = arith.constant 1 : i64
  %odd = arith.ori %b, %one : i64
  %flipped = arith.xori %b, %one : i64
  // CHECK: check.divsi %a, %odd : i64
  // CHECK: check.divsi %a, %flipped zero
  %0 = check.divsi %a, %odd zero #check.deopt : i64
  %1 = check.divsi %a, %flipped zero #check.deopt : i64
  func.return
}

// CHECK-LABEL: @a_hole_in_an_interval
func.func @a_hole_in_an_interval(%a: i64, %b: i64) {
  %zero = arith.constant 0 : i64
  %nonzero = arith.cmpi ne, %b, %zero : i64
  check.assume %nonzero
  // CHECK: check.divsi %a, %b overflow #check.deopt : i64
  %0 = check.divsi %a, %b zero #check.deopt overflow #check.deopt : i64
  func.return
}

// CHECK-LABEL: @floats
func.func @floats(%n: i32, %x: f64) {
  %limit = arith.constant 1.0e+10 : f64
  %converted = arith.sitofp %n : i32 to f64
  %small = arith.cmpf olt, %converted, %limit : f64
  // CHECK-NOT: check.require "integer"
  check.require "integer" %small else #check.deopt
  %not_large = arith.cmpf ult, %x, %limit : f64
  check.assume %not_large
  %small_or_nan = arith.cmpf olt, %x, %limit : f64
  // CHECK: check.require "maybe NaN"
  check.require "maybe NaN" %small_or_nan else #check.deopt
  func.return
}

func.func private @digit(%x: i64) -> i64 {
  %ten = arith.constant 10 : i64
  %digit = arith.remui %x, %ten : i64
  func.return %digit : i64
}

// CHECK-LABEL: @summaries
func.func @summaries(%x: i64) {
  %digit = func.call @digit(%x) : (i64) -> i64
  %nine = arith.constant 9 : i64
  %ten = arith.constant 10 : i64
  // CHECK-NOT: check.bounds %digit, %ten
  // CHECK: check.bounds %digit, %nine
  check.bounds %digit, %ten else #check.deopt : i64
  check.bounds %digit, %nine else #check.deopt : i64
  func.return
}

// CHECK-LABEL: @narrower_division
func.func @narrower_division(%a: i32, %b: i16) -> i64 {
  %x = arith.extui %a : i32 to i64
  %y = arith.extui %b : i16 to i64
  %one = arith.constant 1 : i64
  %divisor = arith.addi %y, %one : i64
  // CHECK: check.divui %{{.*}}, %{{.*}} : i32
  %q = check.divsi %x, %divisor zero #check.deopt overflow #check.deopt : i64
  func.return %q : i64
}

// The second check is never reached, which shows only when its own operands are compared.
// CHECK-LABEL: @contradiction
func.func @contradiction(%i: i64) {
  // CHECK: check.bounds %i, %i else #check.deopt
  check.bounds %i, %i else #check.deopt : i64
  %failed = check.bounds %i, %i else #check.handle : i64, i1
  func.return
}
