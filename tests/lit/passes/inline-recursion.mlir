// RUN: %opt %s -p 'core-inline-recursion{size=8},core-simplify-cfg' | filecheck %s

// Each copy counts its own call, so the limit is met where it was.
// CHECK-LABEL: @unrolled
// CHECK-NEXT: %[[ONE:.*]] = check.depth %depth
// CHECK-NEXT: %[[TWO:.*]] = check.depth %[[ONE]]
// CHECK-NEXT: func.call @unrolled(%[[TWO]])
func.func @unrolled(%depth: i64) {
  %inner = check.depth %depth limit 9 else #check.deopt
  func.call @unrolled(%inner) : (i64) -> ()
  func.return
}

// CHECK-LABEL: @tail_call_stays
// CHECK-NEXT: host.write_text
// CHECK-NEXT: func.call
// CHECK-NEXT: func.return
func.func @tail_call_stays() {
  host.write_text "."
  func.call @tail_call_stays() {check.uncounted} : () -> ()
  func.return
}
