// RUN: %opt %s -p core-merge-conditions | filecheck %s

// CHECK-LABEL: @both
// CHECK: %[[BOTH:.*]] = arith.andi %natural, %below
// CHECK-NEXT: func.return %[[BOTH]]
func.func @both(%x: i64, %n: i64) -> i1 {
  %zero = arith.constant 0 : i64
  %natural = arith.cmpi sge, %x, %zero : i64
  cf.cond_br %natural, ^second, ^no
^second:
  %below = arith.cmpi slt, %x, %n : i64
  cf.br ^done(%below : i1)
^no:
  %false = arith.constant false
  cf.br ^done(%false : i1)
^done(%answer: i1):
  func.return %answer : i1
}

// CHECK-LABEL: @either
// CHECK: %[[EITHER:.*]] = arith.ori %a, %b
// CHECK-NEXT: func.return %[[EITHER]]
func.func @either(%a: i1, %b: i1) -> i1 {
  %true = arith.constant true
  cf.cond_br %a, ^done(%true : i1), ^done(%b : i1)
^done(%answer: i1):
  func.return %answer : i1
}

// CHECK-LABEL: @a_guarded_remainder_stays_guarded
// CHECK: cf.cond_br %nonzero
// CHECK: arith.remsi
func.func @a_guarded_remainder_stays_guarded(%x: i64, %n: i64) -> i1 {
  %zero = arith.constant 0 : i64
  %false = arith.constant false
  %nonzero = arith.cmpi sgt, %n, %zero : i64
  cf.cond_br %nonzero, ^second, ^done(%false : i1)
^second:
  %rest = arith.remsi %x, %n : i64
  %divides = arith.cmpi eq, %rest, %zero : i64
  cf.br ^done(%divides : i1)
^done(%answer: i1):
  func.return %answer : i1
}
