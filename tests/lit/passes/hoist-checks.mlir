// RUN: %opt %s -p erase-checks,hoist-checks,core-simplify-cfg | filecheck %s

// CHECK-LABEL: @counted
// CHECK: check.muli {{.*}} overflow #check.handle {check.guard}
// CHECK: cf.cond_br %{{.*}}, ^[[FAST:bb[0-9]+]]({{.*}}), ^loop(
// CHECK: ^[[FAST]](
// CHECK-NOT: check.{{bounds|muli|addi}}
// CHECK: ^loop(
// CHECK: check.bounds {{.*}} {check.fallback}
// CHECK: check.muli {{.*}} {check.fallback}
// CHECK: check.addi {{.*}} {check.fallback}
// The sum comes from whichever version has run.
// CHECK: ^done(%[[SUM:.*]]: i64):
// CHECK-NEXT: func.return %[[SUM]]
func.func @counted(%n: i64, %k: i64, %length: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  cf.br ^loop(%zero, %zero : i64, i64)
^loop(%i: i64, %sum: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^done
^body:
  check.bounds %i, %length else #check.trap<"index"> : i64
  %term = check.muli %i, %k overflow #check.trap<"product"> : i64
  %grown = check.addi %sum, %term overflow #check.trap<"sum"> : i64
  %next = arith.addi %i, %one : i64
  cf.br ^loop(%next, %grown : i64, i64)
^done:
  func.return %sum : i64
}

// Nothing ahead of the loop says how large its value gets.
// CHECK-LABEL: @uncounted
// CHECK-NOT: check.{{guard|fallback}}
// CHECK: func.return
func.func @uncounted(%start: i64, %stop: i64) -> i64 {
  %three = arith.constant 3 : i64
  cf.br ^loop(%start : i64)
^loop(%x: i64):
  %tripled = check.muli %x, %three overflow #check.deopt : i64
  %more = arith.cmpi ne, %tripled, %stop : i64
  cf.cond_br %more, ^loop(%tripled : i64), ^done
^done:
  func.return %x : i64
}
