// RUN: %opt %s -p guard-overflow | filecheck %s --check-prefixes=CHECK,WRAP
// RUN: %opt %s -p 'guard-overflow{unmarked=trap}' | filecheck %s --check-prefixes=CHECK,TRAP

// CHECK-LABEL: @policies
func.func @policies(%a: i64, %b: i64) {
  // CHECK-NEXT: check.addi %a, %b overflow #check.deopt {note} : i64
  %0 = arith.addi %a, %b {check.overflow = #check.deopt, note} : i64
  // CHECK-NEXT: check.subi %a, %b overflow #check.trap<"too small">
  %1 = arith.subi %a, %b {check.overflow = #check.trap<"too small">} : i64
  // CHECK-NEXT: arith.muli %a, %b : i64
  %2 = arith.muli %a, %b {check.overflow = #check.wrap} : i64
  // WRAP-NEXT: arith.muli %a, %b : i64
  // TRAP-NEXT: check.muli %a, %b overflow #check.trap<"integer overflow">
  %3 = arith.muli %a, %b : i64
  func.return
}

// CHECK-LABEL: @every_division_is_checked
func.func @every_division_is_checked(%a: i8, %b: i8, %c: i1) {
  // WRAP-NEXT: check.divsi %a, %b zero #check.trap<"division by zero"> overflow #check.wrap
  // TRAP-NEXT: check.divsi %a, %b zero #check.trap<"division by zero"> overflow #check.trap
  %0 = arith.divsi %a, %b : i8
  // CHECK-NEXT: scf.if
  scf.if %c {
    // CHECK-NEXT: check.remui %a, %b zero #check.deopt : i8
    %1 = arith.remui %a, %b {check.zero = #check.deopt} : i8
  }
  func.return
}
