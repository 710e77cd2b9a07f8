// RUN: %opt %s -p heap-mark-prefetches | filecheck %s
// RUN: %opt %s -p heap-mark-prefetches,convert-core-to-llvm | filecheck %s --check-prefix=LLVM

// CHECK-LABEL: @the_left_child_is_marked
// CHECK: %b = heap.get [i64] %tree, %count, %right -> i64
// CHECK: %a = heap.get [i64] %tree, %count, %left {heap.descends}
// LLVM-COUNT-3: llvm.prefetch
// LLVM-NOT: llvm.prefetch
func.func @the_left_child_is_marked(%tree: !heap.array, %count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  cf.br ^test(%zero : i64)
^test(%at: i64):
  %twice = arith.muli %two, %at : i64
  %left = arith.addi %twice, %one : i64
  %right = arith.addi %left, %one : i64
  %more = arith.cmpi slt, %right, %count : i64
  cf.cond_br %more, ^turn, ^done
^turn:
  %b = heap.get [i64] %tree, %count, %right -> i64
  %a = heap.get [i64] %tree, %count, %left -> i64
  %is_left = arith.cmpi slt, %a, %b : i64
  %child = arith.select %is_left, %left, %right : i64
  cf.br ^test(%child : i64)
^done:
  func.return %at : i64
}

// CHECK-LABEL: @a_step_of_two_is_not
// CHECK-NOT: heap.descends
func.func @a_step_of_two_is_not(%items: !heap.array, %count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  cf.br ^turn(%zero : i64)
^turn(%at: i64):
  %item = heap.get [i64] %items, %count, %at -> i64
  %next = arith.addi %at, %two : i64
  %more = arith.cmpi slt, %next, %item : i64
  cf.cond_br %more, ^turn(%next : i64), ^done
^done:
  func.return %at : i64
}
