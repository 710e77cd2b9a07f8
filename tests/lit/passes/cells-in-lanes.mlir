// RUN: %opt %s -p 'par-sweep-arrays,raise-loops-to-par{lanes=true}' | filecheck %s

// The other vector may be the same one, so the term tests that it is not.
// CHECK: func.func private @add_row.term(
// CHECK: heap.same
// CHECK: check.require "alias"
// CHECK-LABEL: func.func @add_row(
// CHECK: par.sweep [i64] @add_row.term
func.func @add_row(%row: !heap.object, %other: !heap.object, %n: i64) {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  cf.br ^head(%0 : i64)
^head(%i: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^done
^body:
  %a = heap.vector_get [i64] in [!heap.array, i64] %row, %i {heap.place = ["Row", "items$"]} -> i64
  %b = heap.vector_get [i64] in [!heap.array, i64] %other, %i {heap.place = ["Row", "items$"]} -> i64
  %sum = check.addi %a, %b overflow #check.trap<"overflow"> : i64
  heap.vector_set [i64] in [!heap.array, i64] %row, %i (%sum : i64) {heap.place = ["Row", "items$"]}
  %next = arith.addi %i, %1 : i64
  cf.br ^head(%next : i64)
^done:
  func.return
}

// CHECK: func.func private @stores_another_field.term(
// CHECK: heap.load {{.*}}"mass"
// CHECK-LABEL: func.func @stores_another_field(
// CHECK: par.ahead
func.func @stores_another_field(%stars: !heap.array, %one: !heap.object, %n: i64) {
  %1 = arith.constant 1 : i64
  cf.br ^head(%1 : i64)
^head(%i: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^done
^body:
  %star = heap.get [!heap.object] %stars, %n, %i -> !heap.object
  %mass = heap.load [f64, f64] %star at 0 {heap.place = ["Star", "mass"]} -> f64
  %power = math.exp %mass : f64
  %pull = arith.divf %mass, %power : f64
  heap.store [f64, f64] %one at 1 (%pull : f64) {heap.place = ["Star", "pull"]}
  %next = arith.addi %i, %1 : i64
  cf.br ^head(%next : i64)
^done:
  func.return
}

// CHECK-LABEL: func.func @stores_the_field_it_reads(
// CHECK-NOT: par.ahead
func.func @stores_the_field_it_reads(%stars: !heap.array, %one: !heap.object, %n: i64) {
  %1 = arith.constant 1 : i64
  cf.br ^head(%1 : i64)
^head(%i: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^done
^body:
  %star = heap.get [!heap.object] %stars, %n, %i -> !heap.object
  %mass = heap.load [f64, f64] %star at 0 {heap.place = ["Star", "mass"]} -> f64
  %power = math.exp %mass : f64
  %pull = arith.divf %mass, %power : f64
  heap.store [f64, f64] %one at 0 (%pull : f64) {heap.place = ["Star", "mass"]}
  %next = arith.addi %i, %1 : i64
  cf.br ^head(%next : i64)
^done:
  func.return
}
