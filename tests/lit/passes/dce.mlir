// RUN: %opt %s -p core-dce | filecheck %s

// CHECK-LABEL: @what_can_stop_stays
func.func @what_can_stop_stays(%a: i64) {
  %0 = arith.addi %a, %a : i64
  %1 = check.addi %0, %a overflow #check.wrap : i64
  %2, %3 = check.addi %a, %a overflow #check.handle : i64, i1
  %4 = check.divsi %a, %a : i64
  // CHECK-NEXT: check.addi %a, %a overflow #check.deopt
  %5 = check.addi %a, %a overflow #check.deopt : i64
  // CHECK-NEXT: check.divsi %a, %a zero
  %6 = check.divsi %a, %a zero #check.deopt : i64
  // CHECK-NEXT: arith.muli %a, %a {check.overflow
  %7 = arith.muli %a, %a {check.overflow = #check.deopt} : i64
  // CHECK-NEXT: arith.remsi %a, %a {check.zero
  %8 = arith.remsi %a, %a {check.zero = #check.deopt} : i64
  // CHECK-NEXT: func.call @called
  func.call @called() : () -> ()
  func.return
}

// CHECK-LABEL: @a_dead_cycle_goes_but_its_endless_loop_stays
// CHECK-NEXT: cf.br ^[[LOOP:\w+]]{{$}}
// CHECK-NEXT: ^[[LOOP]]:
// CHECK-NEXT: cf.br ^[[LOOP]]{{$}}
func.func @a_dead_cycle_goes_but_its_endless_loop_stays(%a: i64) {
  cf.br ^loop(%a : i64)
^loop(%x: i64):
  %next = arith.addi %x, %a : i64
  cf.br ^loop(%next : i64)
}

// CHECK-LABEL: @an_endless_region_stays
// CHECK-NEXT: scf.while
// CHECK-NEXT: scf.condition
func.func @an_endless_region_stays(%c: i1) {
  scf.while () : () -> () {
    %unused = arith.xori %c, %c : i1
    scf.condition(%c)
  } do {
    scf.yield
  }
  func.return
}

// CHECK-LABEL: @a_switch_keeps_its_arguments
// CHECK: (%x: i64):
func.func @a_switch_keeps_its_arguments(%a: i64) {
  cf.switch %a : i64, [default: ^next(%a : i64)]
^next(%x: i64):
  func.return
}

// CHECK: func.func private @called
// CHECK-NOT: @only_calls_itself
// CHECK: func.func private @exported
func.func private @called() {
  func.return
}
func.func private @only_calls_itself() {
  func.call @only_calls_itself() : () -> ()
  func.return
}
func.func private @exported() {
  func.return
}
host.export "exported" = @exported []
