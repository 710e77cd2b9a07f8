// RUN: %opt %s -p heap-insert-counts | filecheck %s

func.func private @rows(%n: i64) -> !heap.array {
  %rows = heap.allocate [!heap.array] %n
  func.return %rows : !heap.array
}

// CHECK-LABEL: @each_item_takes_the_place_of_its_source
// CHECK-NOT: heap.allocate
// CHECK: heap.take unique
// CHECK-NOT: heap.retain
// CHECK: heap.set unique
func.func private @each_item_takes_the_place_of_its_source(%n: i64) -> !heap.array {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %old = func.call @rows(%n) : (i64) -> !heap.array
  %new = heap.allocate [!heap.array] %n
  cf.br ^test(%zero, %zero, %new : i64, i64, !heap.array)
^test(%from: i64, %to: i64, %made: !heap.array):
  %more = arith.cmpi slt, %to, %n : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %row = heap.get [!heap.array] %old, %n, %from -> !heap.array
  %longer = heap.push [i64] %row, %n (%n : i64)
  %filled = heap.set [!heap.array] %made, %n, %to (%longer : !heap.array)
  %next_from = arith.addi %from, %one : i64
  %next_to = arith.addi %to, %one : i64
  cf.br ^test(%next_from, %next_to, %filled : i64, i64, !heap.array)
^done:
  func.return %made : !heap.array
}

// CHECK-LABEL: @not_if_it_would_overwrite_the_next_source
// CHECK: heap.allocate
func.func private @not_if_it_would_overwrite_the_next_source(%n: i64) -> !heap.array {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %old = func.call @rows(%n) : (i64) -> !heap.array
  %new = heap.allocate [!heap.array] %n
  cf.br ^test(%zero, %one, %new : i64, i64, !heap.array)
^test(%from: i64, %to: i64, %made: !heap.array):
  %more = arith.cmpi slt, %to, %n : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %row = heap.get [!heap.array] %old, %n, %from -> !heap.array
  %longer = heap.push [i64] %row, %n (%n : i64)
  %filled = heap.set [!heap.array] %made, %n, %to (%longer : !heap.array)
  %next_from = arith.addi %from, %one : i64
  %next_to = arith.addi %to, %one : i64
  cf.br ^test(%next_from, %next_to, %filled : i64, i64, !heap.array)
^done:
  func.return %made : !heap.array
}

// CHECK-LABEL: @not_if_the_sources_are_still_needed
// CHECK: heap.allocate
func.func private @not_if_the_sources_are_still_needed(%n: i64) -> !heap.array {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %old = func.call @rows(%n) : (i64) -> !heap.array
  %new = heap.allocate [!heap.array] %n
  cf.br ^test(%zero, %zero, %new : i64, i64, !heap.array)
^test(%from: i64, %to: i64, %made: !heap.array):
  %more = arith.cmpi slt, %to, %n : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %row = heap.get [!heap.array] %old, %n, %from -> !heap.array
  %longer = heap.push [i64] %row, %n (%n : i64)
  %filled = heap.set [!heap.array] %made, %n, %to (%longer : !heap.array)
  %next_from = arith.addi %from, %one : i64
  %next_to = arith.addi %to, %one : i64
  cf.br ^test(%next_from, %next_to, %filled : i64, i64, !heap.array)
^done:
  func.return %old : !heap.array
}

// CHECK-LABEL: @not_if_the_new_array_is_only_an_item
// CHECK: heap.allocate
func.func private @not_if_the_new_array_is_only_an_item(%n: i64, %other: !heap.array) -> !heap.array {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %old = func.call @rows(%n) : (i64) -> !heap.array
  %new = heap.allocate [!heap.array] %n
  cf.br ^test(%zero, %new : i64, !heap.array)
^test(%at: i64, %made: !heap.array):
  %more = arith.cmpi slt, %at, %n : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %row = heap.get [!heap.array] %old, %n, %at -> !heap.array
  %filled = heap.set [!heap.array] %other, %n, %at (%made : !heap.array)
  %next = arith.addi %at, %one : i64
  cf.br ^test(%next, %filled : i64, !heap.array)
^done:
  func.return %made : !heap.array
}

// CHECK-LABEL: @the_read_keeps_its_own_length
// CHECK: %two = arith.constant 2
// CHECK-NOT: heap.allocate
// CHECK: heap.take unique [!heap.array] %made, %two,
func.func private @the_read_keeps_its_own_length() -> !heap.array {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %old = func.call @rows(%two) : (i64) -> !heap.array
  %new = heap.allocate [!heap.array] %two
  cf.br ^test(%zero, %new : i64, !heap.array)
^test(%at: i64, %made: !heap.array):
  %more = arith.cmpi slt, %at, %two : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %row = heap.get [!heap.array] %old, %two, %at -> !heap.array
  %later = arith.constant 2 : i64
  %filled = heap.set [!heap.array] %made, %later, %at (%row : !heap.array)
  %next = arith.addi %at, %one : i64
  cf.br ^test(%next, %filled : i64, !heap.array)
^done:
  func.return %made : !heap.array
}
