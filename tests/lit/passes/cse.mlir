// RUN: %opt %s -p core-cse | filecheck %s

// CHECK-LABEL: @only_equals_merge
func.func @only_equals_merge(%a: i64, %b: i64) -> (i64, i64, i64, f64) {
  // CHECK-NEXT: %sum = arith.addi %a, %b
  %sum = arith.addi %a, %b : i64
  %swapped = arith.addi %b, %a : i64
  // CHECK-NEXT: %down = arith.subi %a, %b
  // CHECK-NEXT: %up = arith.subi %b, %a
  %down = arith.subi %a, %b : i64
  %up = arith.subi %b, %a : i64
  // CHECK-NEXT: %checked = check.muli %a, %b overflow #check.deopt
  // CHECK-NEXT: %wrapped = check.muli %a, %b overflow #check.wrap
  %checked = check.muli %a, %b overflow #check.deopt : i64
  %again = check.muli %a, %b overflow #check.deopt : i64
  %wrapped = check.muli %a, %b overflow #check.wrap : i64
  // CHECK-NEXT: %plus = arith.constant
  // CHECK-NEXT: %minus = arith.constant
  %plus = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  // CHECK-NEXT: func.return %sum, %up, %checked, %minus
  func.return %swapped, %up, %again, %minus : i64, i64, i64, f64
}

// CHECK-LABEL: @effects_stay
// CHECK-COUNT-2: raw.stack
// CHECK-COUNT-2: raw.load
// CHECK-COUNT-2: host.write
func.func @effects_stay() {
  %p = raw.stack 8
  %q = raw.stack 8
  %x = raw.load %p : i64
  raw.store %x, %q : i64
  %y = raw.load %p : i64
  host.write %y : i64
  host.write %y : i64
  func.return
}

// CHECK-LABEL: @only_below_a_dominator
func.func @only_below_a_dominator(%c: i1, %i: i64, %n: i64) {
  // CHECK-NEXT: check.bounds %i, %n
  check.bounds %i, %n else #check.deopt : i64
  // CHECK-NEXT: cf.cond_br
  cf.cond_br %c, ^left, ^right
^left:
  // CHECK-NOT: check.bounds %i, %n
  // CHECK: check.bounds %n, %i
  check.bounds %i, %n else #check.deopt : i64
  check.bounds %n, %i else #check.deopt : i64
  cf.br ^right
^right:
  // CHECK: check.bounds %n, %i
  check.bounds %n, %i else #check.deopt : i64
  cf.br ^left
}

// CHECK-LABEL: @into_regions_but_not_out
func.func @into_regions_but_not_out(%c: i1, %d: i1) {
  // CHECK-NEXT: check.assume %c
  check.assume %c
  // CHECK-NEXT: scf.if
  scf.if %c {
    // CHECK-NEXT: check.assume %d
    check.assume %c
    check.assume %d
  }
  // CHECK: check.assume %d
  check.assume %d
  func.return
}
