// RUN: %opt %s -p core-inline,core-simplify-cfg | filecheck %s
// RUN: %opt %s -p 'core-inline{size=0}' | filecheck %s --check-prefix=NONE

// CHECK-NOT: @twice
func.func private @twice(%x: i64) -> i64 {
  %sum = check.addi %x, %x overflow #check.deopt : i64
  func.return %sum : i64
}

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[TWO:.*]] = check.addi %a, %a
// CHECK-NEXT: %[[FOUR:.*]] = check.addi %[[TWO]], %[[TWO]]
// CHECK-NEXT: func.return %[[FOUR]]
// NONE: func.call @twice(%a)
func.func @chain(%a: i64) -> i64 {
  %0 = func.call @twice(%a) : (i64) -> i64
  %1 = func.call @twice(%0) : (i64) -> i64
  func.return %1 : i64
}

func.func private @with_region(%c: i1, %x: i64) -> i64 {
  cf.cond_br %c, ^early, ^late
^early:
  func.return %x : i64
^late:
  scf.if %c {
    host.write %x : i64
  }
  check.fail #check.deopt
}

// CHECK-LABEL: @regions_and_exits
// CHECK-NEXT: cf.cond_br %flag
// CHECK-DAG: host.write %a
// CHECK-DAG: check.fail
// CHECK-DAG: func.return %a
func.func @regions_and_exits(%flag: i1, %a: i64) -> i64 {
  %r = func.call @with_region(%flag, %a) : (i1, i64) -> i64
  func.return %r : i64
}

// CHECK-LABEL: @these_stay
func.func @these_stay(%c: i1, %a: i64) {
  // CHECK-NEXT: func.call @recursive
  func.call @recursive() : () -> ()
  // CHECK-NEXT: func.call @external
  func.call @external() : () -> ()
  // CHECK-NEXT: func.call @limited
  func.call @limited() : () -> ()
  // CHECK-NEXT: check.try_call @chain
  %failed, %0 = check.try_call @chain(%a) : (i64) -> (i1, i64)
  // CHECK-NEXT: scf.if
  scf.if %c {
    // CHECK-NEXT: func.call @chain
    %1 = func.call @chain(%a) : (i64) -> i64
  }
  func.return
}
func.func private @recursive() {
  func.call @recursive() : () -> ()
  func.return
}
func.func private @external()
func.func private @limited() attributes {check.depth_limit = 5} {
  func.return
}
