// RUN: %opt %s -p core-simplify-cfg | filecheck %s

// CHECK-LABEL: @one_block_is_left
// CHECK-NEXT: host.write %a
// CHECK-NEXT: func.return %a
// CHECK-NEXT: }
func.func @one_block_is_left(%c: i1, %a: i64) -> i64 {
  cf.cond_br %c, ^left, ^right(%a : i64)
^left:
  cf.br ^join(%a : i64)
^right(%x: i64):
  cf.br ^join(%x : i64)
^unreachable:
  %other = arith.constant 1 : i64
  cf.br ^join(%other : i64)
^join(%y: i64):
  host.write %y : i64
  func.return %y : i64
}

// CHECK-LABEL: @different_arguments_keep_the_branch
// CHECK-NEXT: cf.cond_br %c, ^[[JOIN:\w+]](%a : i64), ^[[JOIN]](%b : i64)
func.func @different_arguments_keep_the_branch(%c: i1, %a: i64, %b: i64) -> i64 {
  cf.cond_br %c, ^left, ^join(%b : i64)
^left:
  cf.br ^join(%a : i64)
^join(%y: i64):
  func.return %y : i64
}

// CHECK-LABEL: @an_empty_cycle_stays
// CHECK-NEXT: cf.br ^[[LOOP:\w+]]
// CHECK-NEXT: ^[[LOOP]]:
// CHECK-NEXT: cf.br ^[[LOOP]]
func.func @an_empty_cycle_stays() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^c
^c:
  cf.br ^a
}

// CHECK-LABEL: @only_the_invariant_argument_goes
// CHECK: ^[[LOOP:\w+]](%x: i64, %y: i64):
// CHECK-NEXT: host.write %a, %x
// CHECK-NEXT: cf.br ^[[LOOP]](%y, %x : i64, i64)
func.func @only_the_invariant_argument_goes(%a: i64, %b: i64) {
  cf.br ^loop(%a, %a, %b : i64, i64, i64)
^loop(%same: i64, %x: i64, %y: i64):
  host.write %same, %x : i64, i64
  cf.br ^loop(%same, %y, %x : i64, i64, i64)
}

// CHECK-LABEL: @irreducible
// CHECK-NEXT: cf.cond_br %c, ^[[LEFT:\w+]](%a : i64), ^[[RIGHT:\w+]](%b : i64)
// CHECK: cf.br ^[[RIGHT]](%x : i64)
// CHECK: cf.br ^[[LEFT]](%y : i64)
func.func @irreducible(%c: i1, %a: i64, %b: i64) {
  cf.cond_br %c, ^left(%a : i64), ^right(%b : i64)
^left(%x: i64):
  host.write %x : i64
  cf.br ^right(%x : i64)
^right(%y: i64):
  host.write %y : i64
  cf.br ^left(%y : i64)
}

// CHECK-LABEL: @nested
// CHECK-NEXT: scf.execute_region
// CHECK-NEXT: scf.yield %a
func.func @nested(%a: i64) -> i64 {
  %r = scf.execute_region -> (i64) {
    cf.br ^next(%a : i64)
  ^next(%x: i64):
    scf.yield %x : i64
  }
  func.return %r : i64
}

// CHECK-LABEL: @a_loop_with_two_ways_in_carries_only_what_it_changes
// CHECK: cf.cond_br %c, ^[[AHEAD:\w+]](%a, %a : i64, i64), ^[[AHEAD]](%b, %b : i64, i64)
// CHECK: ^turn(%sum: i64):
func.func @a_loop_with_two_ways_in_carries_only_what_it_changes(%c: i1, %a: i64, %b: i64) -> i64 {
  cf.cond_br %c, ^turn(%a, %a : i64, i64), ^turn(%b, %b : i64, i64)
^turn(%sum: i64, %step: i64):
  %next = arith.addi %sum, %step : i64
  %more = arith.cmpi slt, %next, %b : i64
  cf.cond_br %more, ^turn(%next, %step : i64, i64), ^done
^done:
  func.return %next : i64
}
