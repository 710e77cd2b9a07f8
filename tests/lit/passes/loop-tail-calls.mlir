// RUN: %opt %s -p core-loop-tail-calls | filecheck %s

// CHECK-LABEL: @swap
// CHECK-NEXT: cf.br ^[[HEAD:\w+]](
// CHECK-NEXT: ^[[HEAD]](%c: i1, %a: i64, %b: i64):
// CHECK: cf.br ^[[HEAD]](%c, %b, %a : i1, i64, i64)
// CHECK-NOT: func.call
// CHECK: func.return %a
func.func @swap(%c: i1, %a: i64, %b: i64) -> i64 {
  cf.cond_br %c, ^again, ^done
^again:
  %r = func.call @swap(%c, %b, %a) {check.uncounted} : (i1, i64, i64) -> i64
  func.return %r : i64
^done:
  func.return %a : i64
}

// CHECK-LABEL: @counted_call_stays
// CHECK-NEXT: func.call
func.func @counted_call_stays() {
  func.call @counted_call_stays() : () -> ()
  func.return
}

// CHECK-LABEL: @other_result_stays
// CHECK-NEXT: func.call
func.func @other_result_stays(%a: i64) -> i64 {
  %r = func.call @other_result_stays(%a) {check.uncounted} : (i64) -> i64
  func.return %a : i64
}
