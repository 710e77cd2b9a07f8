// RUN: %opt %s -p core-shorten-chains | filecheck %s

// CHECK-LABEL: @the_carried_value_enters_last
// CHECK: %[[EARLY:.*]] = arith.maxsi %a, %b
// CHECK-NEXT: %next = arith.maxsi %last, %[[EARLY]]
func.func @the_carried_value_enters_last(%a: i64, %b: i64) {
  cf.br ^turn(%a : i64)
^turn(%last: i64):
  %inner = arith.maxsi %a, %last : i64
  %next = arith.maxsi %inner, %b : i64
  cf.br ^turn(%next : i64)
}

// CHECK-LABEL: @a_sum_is_tried_on_both_sides
// CHECK-DAG: check.addi %last, %c overflow #check.handle
// CHECK-DAG: check.addi %a, %c overflow #check.handle
// CHECK-DAG: %sum = check.addi %inner, %c overflow #check.trap<"overflow">
// CHECK-DAG: cf.br ^{{.*}}(%sum, %sum : i64, i64)
func.func @a_sum_is_tried_on_both_sides(%a: i64, %b: i64, %c: i64) {
  cf.br ^turn(%a : i64)
^turn(%last: i64):
  %inner = arith.minsi %last, %a : i64
  %sum = check.addi %inner, %c overflow #check.trap<"overflow"> : i64
  %next = arith.minsi %sum, %b : i64
  cf.br ^turn(%next : i64)
}

// CHECK-LABEL: @other_choices_and_negated_ones_stay
// CHECK-NEXT: cf.br
// CHECK-NEXT: ^turn
// CHECK-NEXT: %greater = arith.maxsi %last, %a
// CHECK-NEXT: %lesser = arith.minsi %greater, %b
// CHECK-NEXT: %negated = arith.subi %c, %lesser
// CHECK-NEXT: %next = arith.minsi %negated, %b
func.func @other_choices_and_negated_ones_stay(%a: i64, %b: i64, %c: i64) {
  cf.br ^turn(%a : i64)
^turn(%last: i64):
  %greater = arith.maxsi %last, %a : i64
  %lesser = arith.minsi %greater, %b : i64
  %negated = arith.subi %c, %lesser : i64
  %next = arith.minsi %negated, %b : i64
  cf.br ^turn(%next : i64)
}

// CHECK-LABEL: @the_flag_of_a_sum_is_not_the_sum
// CHECK: %sum, %failed = check.addi %inner, %c
// CHECK-NEXT: %either = arith.minsi %failed, %b
func.func @the_flag_of_a_sum_is_not_the_sum(%a: i64, %b: i1, %c: i64) {
  cf.br ^turn(%a : i64)
^turn(%last: i64):
  %inner = arith.minsi %last, %a : i64
  %sum, %failed = check.addi %inner, %c overflow #check.handle : i64, i1
  %either = arith.minsi %failed, %b : i1
  %next = arith.select %either, %a, %sum : i64
  cf.br ^turn(%next : i64)
}
