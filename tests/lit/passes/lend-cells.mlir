// RUN: %opt %s -p heap-insert-counts | filecheck %s

// CHECK-LABEL: @a_field_needs_no_count_while_it_stays
// CHECK-NOT: heap.re
// CHECK: func.return
func.func @a_field_needs_no_count_while_it_stays(%node: !heap.object, %n: i64) -> i64 {
  %next = heap.load [!heap.object, i64] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  heap.store [!heap.object, i64] %node at 1 (%n : i64) {heap.place = ["Node", "key"]}
  %key = heap.load [!heap.object, i64] %next at 1 {heap.place = ["Node", "key"]} -> i64
  func.return %key : i64
}

// CHECK-LABEL: @but_one_if_it_is_overwritten
// CHECK: heap.retain %next
// CHECK: heap.release %next
func.func @but_one_if_it_is_overwritten(%node: !heap.object) -> i64 {
  %null = heap.null : !heap.object
  %next = heap.load [!heap.object, i64] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  heap.store [!heap.object, i64] %node at 0 (%null : !heap.object) {heap.place = ["Node", "next"]}
  %key = heap.load [!heap.object, i64] %next at 1 {heap.place = ["Node", "key"]} -> i64
  func.return %key : i64
}

// CHECK-LABEL: @or_if_a_weak_reference_could_see_its_holder
// CHECK: heap.retain %next
// CHECK-NEXT: heap.release %node
// CHECK-NEXT: heap.strong
func.func @or_if_a_weak_reference_could_see_its_holder(%handle: !heap.object) -> i64 {
  %node = heap.strong %handle
  %next = heap.load [!heap.object, i64] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  %seen = heap.strong %handle
  %key = heap.load [!heap.object, i64] %next at 1 {heap.place = ["Node", "key"]} -> i64
  func.return %key : i64
}

// CHECK-LABEL: @a_walk_counts_only_its_start
// CHECK-NOT: heap.retain
// CHECK-NOT: heap.release %node
// CHECK: heap.release %start
func.func @a_walk_counts_only_its_start(%handle: !heap.object) {
  %start = heap.strong %handle
  cf.br ^test(%start : !heap.object)
^test(%node: !heap.object):
  %is_end = heap.is_null %node
  cf.cond_br %is_end, ^done, ^turn
^turn:
  %next = heap.load [!heap.object, i64] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  cf.br ^test(%next : !heap.object)
^done:
  func.return
}

// CHECK-LABEL: @a_field_lets_go_ahead_of_an_update_unless_a_call_could_see_that
// CHECK: heap.store {{.*}} at 0(%{{[0-9]+}} : !heap.array)
// CHECK-NEXT: %longer = heap.append
// CHECK: heap.store {{.*}}(%longer
// CHECK-NOT: heap.store
// CHECK: %longest = heap.append
func.func @a_field_lets_go_ahead_of_an_update_unless_a_call_could_see_that(%cell: !heap.object, %more: !heap.array, %n: i64) {
  %text = heap.load [!heap.array] %cell at 0 -> !heap.array
  %longer = heap.append [i8] %text, %n, %more, %n
  heap.store [!heap.array] %cell at 0 (%longer : !heap.array) {heap.place = ["Out", "text"]}
  %again = heap.load [!heap.array] %cell at 0 -> !heap.array
  %longest = heap.append [i8] %again, %n, %more, %n
  func.call @a_walk_counts_only_its_start(%cell) : (!heap.object) -> ()
  heap.store [!heap.array] %cell at 0 (%longest : !heap.array) {heap.place = ["Out", "text"]}
  func.return
}

// The function above is not tried, and so keeps its update in place.
// CHECK-LABEL: @nor_where_its_failure_is_caught
// CHECK-NOT: heap.store
// CHECK: %longer = heap.append
func.func @nor_where_its_failure_is_caught(%cell: !heap.object, %more: !heap.array, %n: i64) {
  %text = heap.load [!heap.array] %cell at 0 -> !heap.array
  %longer = heap.append [i8] %text, %n, %more, %n
  heap.store [!heap.array] %cell at 0 (%longer : !heap.array) {heap.place = ["Out", "text"]}
  func.return
}

// CHECK-LABEL: @catching
func.func @catching(%cell: !heap.object, %more: !heap.array, %n: i64) -> i1 {
  %failed = check.try_call @nor_where_its_failure_is_caught(%cell, %more, %n) : (!heap.object, !heap.array, i64) -> i1
  func.return %failed : i1
}

// CHECK-LABEL: @a_walk_ahead_of_a_store_counts_what_it_found
// CHECK: heap.pin %start
// CHECK-NOT: heap.retain
// CHECK: %[[LAST:.*]] = heap.hold %before
// CHECK: heap.release %start
// CHECK: heap.store {{.*}} %[[LAST]] at 0
// CHECK-NEXT: heap.release %[[LAST]]
func.func @a_walk_ahead_of_a_store_counts_what_it_found(%handle: !heap.object) {
  %null = heap.null : !heap.object
  %start = heap.strong %handle
  cf.br ^test(%start, %start : !heap.object, !heap.object)
^test(%before: !heap.object, %node: !heap.object):
  %is_end = heap.is_null %node
  cf.cond_br %is_end, ^done, ^turn
^turn:
  %next = heap.load [!heap.object] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  cf.br ^test(%node, %next : !heap.object, !heap.object)
^done:
  heap.store [!heap.object] %start at 0 (%null : !heap.object) {heap.place = ["Node", "next"]}
  heap.store [!heap.object] %before at 0 (%null : !heap.object) {heap.place = ["Node", "next"]}
  func.return
}

// CHECK-LABEL: @a_walk_that_cuts_its_way_counts_each_step
// CHECK-NOT: heap.pin
// CHECK: heap.retain %next
func.func @a_walk_that_cuts_its_way_counts_each_step(%start: !heap.object) {
  %null = heap.null : !heap.object
  cf.br ^turn(%start : !heap.object)
^turn(%node: !heap.object):
  %next = heap.load [!heap.object] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  heap.store [!heap.object] %node at 0 (%null : !heap.object) {heap.place = ["Node", "next"]}
  cf.br ^turn(%next : !heap.object)
}

// CHECK-LABEL: @the_first_store_to_a_new_cell_overwrites_nothing
// CHECK-NOT: heap.retain %next
// CHECK: func.return
func.func private @the_first_store_to_a_new_cell_overwrites_nothing(%node: !heap.object, %other: !heap.object) -> i1 {
  %null = heap.null : !heap.object
  %next = heap.load [!heap.object] %node at 0 {heap.place = ["Node", "next"]} -> !heap.object
  %new = heap.cell(%null : !heap.object)
  heap.store [!heap.object] %new at 0 (%other : !heap.object) {heap.place = ["Node", "next"]}
  %is_last = heap.is_null %next
  func.return %is_last : i1
}

// CHECK-LABEL: @the_second_does
// CHECK: heap.retain %next
func.func private @the_second_does(%other: !heap.object) -> i1 {
  %null = heap.null : !heap.object
  %new = heap.cell(%null : !heap.object)
  heap.store [!heap.object] %new at 0 (%other : !heap.object) {heap.place = ["Node", "next"]}
  %next = heap.load [!heap.object] %new at 0 {heap.place = ["Node", "next"]} -> !heap.object
  heap.store [!heap.object] %new at 0 (%null : !heap.object) {heap.place = ["Node", "next"]}
  %is_last = heap.is_null %next
  func.return %is_last : i1
}
