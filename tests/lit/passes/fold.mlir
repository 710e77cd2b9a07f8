// RUN: %opt %s -p core-fold,core-simplify-cfg,core-dce | filecheck %s

// CHECK-LABEL: @checks_that_pass_go_and_those_that_fail_stay
func.func @checks_that_pass_go_and_those_that_fail_stay() -> (i8, i8, i1, i8) {
  %one = arith.constant 1 : i8
  %zero = arith.constant 0 : i8
  %near = arith.constant 126 : i8
  // CHECK: %[[MOST:.*]] = arith.constant 127
  %most = check.addi %near, %one overflow #check.deopt : i8
  // CHECK-NEXT: check.addi %[[MOST]], %one
  %over = check.addi %most, %one overflow #check.deopt : i8
  // CHECK-NEXT: arith.constant -128
  // CHECK-NEXT: arith.constant true
  %wrapped, %failed = check.addi %most, %one overflow #check.handle : i8, i1
  // CHECK-NEXT: arith.divsi %one, %zero
  %undefined = arith.divsi %one, %zero : i8
  func.return %most, %wrapped, %failed, %undefined : i8, i8, i1, i8
}

// CHECK-LABEL: @a_policy_is_not_folded_away
// CHECK: arith.addi %most, %most {check.overflow = #check.deopt}
func.func @a_policy_is_not_folded_away() -> i8 {
  %most = arith.constant 127 : i8
  %r = arith.addi %most, %most {check.overflow = #check.deopt} : i8
  func.return %r : i8
}

// CHECK-LABEL: @identities
func.func @identities(%a: i64, %x: f64) -> (i64, i64, i64, i64, f64) {
  %zero = arith.constant 0 : i64
  %true = arith.constant true
  %fzero = arith.constant 0.0 : f64
  %same = check.subi %a, %zero overflow #check.deopt : i64
  // CHECK: %negated = check.subi %zero, %a
  %negated = check.subi %zero, %a overflow #check.deopt : i64
  %none = arith.muli %zero, %a : i64
  %picked = arith.select %true, %a, %zero : i64
  check.require "pre" %true else #check.trap<"got ", ""> (%a : i64)
  // Adding zero changes -0.0.
  // CHECK-NEXT: %sum = arith.addf %x, %fzero
  %sum = arith.addf %x, %fzero : f64
  // CHECK-NEXT: func.return %a, %negated, %zero, %a, %sum
  func.return %same, %negated, %none, %picked, %sum : i64, i64, i64, i64, f64
}

// CHECK-LABEL: @through_branches
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4
// CHECK-NEXT: func.return %[[FOUR]]
func.func @through_branches(%a: i64) -> i64 {
  %two = arith.constant 2 : i64
  %never = arith.cmpi slt, %two, %two : i64
  cf.cond_br %never, ^dead, ^join(%two : i64)
^dead:
  cf.br ^join(%a : i64)
^join(%x: i64):
  %r = arith.muli %x, %x : i64
  func.return %r : i64
}

// CHECK-LABEL: @the_zeros_differ
// CHECK: func.return %x
func.func @the_zeros_differ(%c: i1) -> f64 {
  %plus = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  cf.cond_br %c, ^join(%plus : f64), ^join(%minus : f64)
^join(%x: f64):
  func.return %x : f64
}

// The second way into the cycle is gone, but the first still leads to both blocks.
// CHECK-LABEL: @irreducible
// CHECK: host.write %x
// CHECK: arith.addi %x, %one
func.func @irreducible() {
  %false = arith.constant false
  %one = arith.constant 1 : i64
  cf.cond_br %false, ^left(%one : i64), ^right(%one : i64)
^left(%y: i64):
  cf.br ^right(%y : i64)
^right(%x: i64):
  host.write %x : i64
  %next = arith.addi %x, %one : i64
  cf.br ^left(%next : i64)
}

// CHECK-LABEL: @nested
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.constant 9
func.func @nested(%c: i1) {
  %three = arith.constant 3 : i64
  scf.if %c {
    %r = arith.muli %three, %three : i64
    host.write %r : i64
  }
  func.return
}
