// RUN: %opt %s -p core-narrow | filecheck %s

// 46340 is the greatest number whose square fits 32 bits.
// CHECK-LABEL: @only_what_fits
func.func @only_what_fits(%a: i64, %c: i1) -> i64 {
  %fits = arith.constant 46340 : i64
  %too_big = arith.constant 46341 : i64
  %x = arith.andi %a, %fits : i64
  %y = arith.andi %a, %too_big : i64
  // CHECK: %outside = arith.muli %x, %x : i64
  %outside = arith.muli %x, %x : i64
  cf.br ^loop
^loop:
  // CHECK: %[[SMALL:.*]] = arith.muli {{.*}} : i32
  // CHECK-NEXT: arith.extsi %[[SMALL]] : i32 to i64
  %small = arith.muli %x, %x : i64
  // CHECK-NEXT: %large = arith.muli %y, %y : i64
  %large = arith.muli %y, %y : i64
  cf.cond_br %c, ^loop, ^done
^done:
  func.return %small : i64
}

// CHECK-LABEL: @a_loop_with_an_effect_stays
// CHECK-NOT: i32
func.func @a_loop_with_an_effect_stays(%a: i8) {
  %x = arith.extsi %a : i8 to i64
  cf.br ^loop
^loop:
  %square = arith.muli %x, %x : i64
  host.write %square : i64
  cf.br ^loop
}
