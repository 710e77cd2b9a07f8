// RUN: %opt %s --split-input-file -p convert-harn-to-core | filecheck %s

// The fast form asks for its checks by policies, and has no twin unless one is exported.
// CHECK-LABEL: @fast(%n: i64, %x: f64) -> f64
func.func @fast(%n: !harn.int, %x: f64) -> f64 {
  // CHECK: arith.addi %n, %n {check.overflow = #check.deopt}
  %sum = harn.add %n, %n : (!harn.int, !harn.int) -> !harn.int
  // CHECK-NEXT: arith.divsi %sum, %n {check.zero = #check.trap<"Division by zero">, check.overflow = #check.deopt}
  %quotient = harn.div %sum, %n : (!harn.int, !harn.int) -> !harn.int
  // CHECK-NEXT: arith.remsi %sum, %n {check.zero = #check.trap<"Division by zero">, check.overflow = #check.wrap}
  %rest = harn.rem %sum, %n : (!harn.int, !harn.int) -> !harn.int
  // CHECK-NEXT: %[[FLOAT:.*]] = arith.sitofp %n
  // CHECK-NEXT: arith.mulf %[[FLOAT]], %x
  %product = harn.mul %n, %x : (!harn.int, f64) -> f64
  // CHECK-NEXT: arith.cmpf une, %x, %x
  %differs = harn.compare "!=" %x, %x : f64, f64
  // CHECK-NEXT: host.write %n : i64
  harn.print %n : !harn.int
  // CHECK-NEXT: check.fail #check.deopt
  harn.no_match
}
// CHECK-NOT: func.func
// CHECK: // {{-+}}

// -----

func.func private @twice(%n: !harn.int) -> !harn.int {
  %sum = harn.add %n, %n : (!harn.int, !harn.int) -> !harn.int
  func.return %sum : !harn.int
}
host.export "twice" = @twice ["n"]
host.export "twice" = @twice ["n"] resume

// CHECK: func.func private @twice(%n: i64) -> i64
// CHECK: host.export "twice" = @twice ["n"]
// CHECK: func.func private @twice.{{\w+}}(%{{\w+}}: i64, %n: i64) -> (i64, i64)
// CHECK-NOT: #check.deopt
// CHECK: func.call @newel.runtime.harn.tagged.add
// CHECK-NOT: #check.deopt
// CHECK: host.export "twice" = @{{.*}} ["n"] resume tagged
