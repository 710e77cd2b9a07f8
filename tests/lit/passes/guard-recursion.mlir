// RUN: %opt %s -p 'guard-recursion{limit=3}' | filecheck %s
// RUN: %opt %s -p 'guard-recursion{limit=3},guard-recursion' | filecheck %s

// CHECK-LABEL: func.func private @down(%n: i64, %depth: i64)
// CHECK-NEXT: %[[INNER:.*]] = check.depth %depth limit 9 else #check.deopt
// CHECK-NEXT: func.call @down(%n, %[[INNER]])
// CHECK: func.func private @newel.entry.down.1.outermost(%[[N:.*]]: i64)
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 1
// CHECK-NEXT: func.call @down(%[[N]], %[[ONE]])
// CHECK: host.export "down" = @newel.entry.down.1.outermost
func.func private @down(%n: i64) attributes {check.depth_limit = 9, check.depth_failure = #check.deopt} {
  func.call @down(%n) : (i64) -> ()
  func.return
}
host.export "down" = @down ["n"]

// A public function keeps its signature.
// CHECK-LABEL: func.func private @open.counting(%depth: i64)
// CHECK-NEXT: check.depth %depth limit 3 else #check.trap<"stack overflow: too many nested calls">
// CHECK-NEXT: func.call @open.counting(
// CHECK: func.func @open() {
// CHECK: func.call @open.counting(
func.func @open() {
  func.call @open() : () -> ()
  func.return
}

// CHECK-LABEL: @tail_calls_are_free()
// CHECK-NEXT: func.call @tail_calls_are_free()
func.func private @tail_calls_are_free() {
  func.call @tail_calls_are_free() {check.uncounted} : () -> ()
  func.return
}

// CHECK-LABEL: @other_calls_in_a_cycle_count(%depth: i64)
// CHECK-NEXT: check.depth
func.func private @other_calls_in_a_cycle_count() {
  func.call @other_calls_in_a_cycle_count() {check.uncounted} : () -> ()
  host.write_text "after"
  func.return
}

// A chain is checked only where it can pass the limit.
// CHECK-LABEL: @shallow()
// CHECK-NEXT: func.call @leaf()
func.func private @shallow() attributes {check.depth_limit = 2} {
  func.call @leaf() : () -> ()
  func.return
}
// CHECK-LABEL: @too_deep(%depth: i64)
// CHECK-NEXT: check.depth %depth limit 1
// CHECK-NEXT: func.call @leaf()
func.func private @too_deep() attributes {check.depth_limit = 1} {
  func.call @leaf() : () -> ()
  func.return
}
func.func private @leaf() {
  func.return
}

// CHECK-LABEL: @callee_can_name_the_failure(%depth: i64)
// CHECK-NEXT: check.depth %depth limit 1 else #check.trap<"entering named">
// CHECK-NEXT: func.call @named()
// CHECK-NEXT: check.depth %depth limit 1 else #check.deopt
func.func private @callee_can_name_the_failure() attributes {check.depth_limit = 1, check.depth_failure = #check.deopt} {
  func.call @named() : () -> ()
  func.call @leaf() : () -> ()
  func.return
}
func.func private @named() attributes {check.callee_depth_failure = #check.trap<"entering named">} {
  func.return
}
