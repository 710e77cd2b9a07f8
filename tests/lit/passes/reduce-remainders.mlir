// RUN: %opt %s -p core-reduce-remainders | filecheck %s
// RUN: %opt %s -p 'core-reduce-remainders{wide_products=false}' | filecheck %s --check-prefix=NARROW

// CHECK-LABEL: @remainders_in_a_loop
// CHECK: %outside = check.remui
// CHECK: %[[LESS:.*]] = arith.subi %sum
// CHECK-NEXT: arith.minui %sum, %[[LESS]]
// CHECK: arith.andi %product
// CHECK: arith.shrui %product
// CHECK: arith.minui
// CHECK: arith.muli %hash
// CHECK: arith.mului_extended
// CHECK: %too_large = check.remui
// CHECK: %unknown = check.remui
// NARROW: %by_fraction = check.remui
func.func @remainders_in_a_loop(%x: i64) {
  %mersenne = arith.constant 2147483647 : i64
  %prime = arith.constant 1000000007 : i64
  %small = arith.constant 31 : i64
  %large = arith.constant 48271 : i64
  %outside = check.remui %x, %prime : i64
  cf.br ^turn
^turn:
  %sum = arith.addi %outside, %outside : i64
  %by_subtraction = check.remui %sum, %prime : i64
  %product = arith.muli %outside, %large : i64
  %by_digits = check.remui %product, %mersenne : i64
  %hash = arith.muli %outside, %small : i64
  %by_fraction = check.remui %hash, %prime : i64
  %too_large = check.remui %product, %prime : i64
  %unknown = check.remui %x, %mersenne : i64
  cf.br ^turn
}
