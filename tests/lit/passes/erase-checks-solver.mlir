// RUN: %opt %s -p erase-checks | filecheck %s
// RUN: %opt %s -p 'erase-checks{solver=false}' | filecheck %s --check-prefix ALONE
// RUN: %opt %s -p 'erase-checks{audit=true}' | filecheck %s --check-prefix AUDIT

// CHECK-LABEL: @products
func.func @products(%row: i64, %column: i64, %rows: i64, %columns: i64) {
  check.bounds %row, %rows else #check.deopt : i64
  check.bounds %column, %columns else #check.deopt : i64
  %size = check.muli %rows, %columns overflow #check.deopt : i64
  // CHECK: %start = arith.muli %row, %columns overflow<nsw
  // CHECK-NEXT: %at = arith.addi %start, %column overflow<nsw
  // CHECK-NEXT: %wrong = check.muli %row, %rows
  // ALONE: check.bounds %at, %size else #check.deopt
  // AUDIT: check.bounds %at, %size else #check.trap<"internal error: {{.*}}" exit 70>
  %start = check.muli %row, %columns overflow #check.deopt : i64
  %at = check.addi %start, %column overflow #check.deopt : i64
  check.bounds %at, %size else #check.deopt : i64
  %wrong = check.muli %row, %rows overflow #check.deopt : i64
  func.return
}

// CHECK-LABEL: @invariants
func.func @invariants(%n: i64, %step: i1) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  cf.br ^loop(%zero, %zero : i64, i64)
^loop(%i: i64, %kept: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^done
^body:
  // CHECK-NOT: check.bounds %kept, %n
  // CHECK: check.bounds %kept, %i
  check.bounds %kept, %n else #check.deopt : i64
  %failed = check.bounds %kept, %i else #check.handle : i64, i1
  %next = arith.addi %i, %one : i64
  %gain = arith.extui %step : i1 to i64
  %grown = arith.addi %kept, %gain : i64
  cf.br ^loop(%next, %grown : i64, i64)
^done:
  func.return
}

// A remainder has the sign of its dividend, as it does not in the solver's own arithmetic.
// CHECK-LABEL: @truncation
func.func @truncation(%a: i64, %n: i64) {
  %zero = arith.constant 0 : i64
  %positive = arith.cmpi sgt, %n, %zero : i64
  check.assume %positive
  %rest = check.remsi %a, %n zero #check.deopt : i64
  // CHECK: check.bounds %rest, %n
  check.bounds %rest, %n else #check.deopt : i64
  func.return
}
