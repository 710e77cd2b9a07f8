// RUN: %opt %s -p core-mark-rolled-loops | filecheck %s
// RUN: %opt %s -p 'convert-core-to-llvm{optimised=true}' | filecheck %s --check-prefix=LLVM

// CHECK: cf.br ^by_ten(%{{.*}}) {llvm.stay_rolled}
// CHECK-NOT: llvm.stay_rolled
// LLVM: llvm.br {{.*}}llvm.stay_rolled
func.func @a_tenth_is_marked_but_not_an_eighth(%n: i64) -> i64 {
  %eight = arith.constant 8 : i64
  %ten = arith.constant 10 : i64
  cf.br ^by_ten(%n : i64)
^by_ten(%i: i64):
  %more = arith.cmpi sgt, %i, %ten : i64
  cf.cond_br %more, ^divide, ^by_eight(%n : i64)
^divide:
  %tenth = arith.divsi %i, %ten : i64
  cf.br ^by_ten(%tenth : i64)
^by_eight(%j: i64):
  %still = arith.cmpi sgt, %j, %i : i64
  cf.cond_br %still, ^shift, ^done
^shift:
  %eighth = arith.divsi %j, %eight : i64
  cf.br ^by_eight(%eighth : i64)
^done:
  func.return %j : i64
}

// CHECK-LABEL: @an_outer_loop_is_marked_unless_it_is_short
// CHECK: cf.br ^rounds({{.*}}) {llvm.never_unroll}
// CHECK-NOT: llvm.never_unroll
func.func @an_outer_loop_is_marked_unless_it_is_short(%n: i64, %again: i1) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  cf.br ^rounds(%zero : i64)
^rounds(%i: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^sides(%zero : i64), ^done
^next_round:
  %later = arith.addi %i, %one : i64
  cf.br ^rounds(%later : i64)
^sides(%j: i64):
  %still = arith.cmpi slt, %j, %four : i64
  cf.cond_br %still, ^inner, ^next_round
^inner:
  cf.cond_br %again, ^inner, ^next_side
^next_side:
  %after = arith.addi %j, %one : i64
  cf.br ^sides(%after : i64)
^done:
  func.return
}
