// RUN: %errors -p guard-overflow,guard-recursion | filecheck %s

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.shli` cannot have an overflow policy here
  %r = arith.shli %a, %a {check.overflow = #check.deopt} : i64
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `check.overflow` must be a trap, a deopt or `#check.wrap`
  %r = arith.addi %a, %a {check.overflow = #check.handle} : i64
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `check.zero` must be a trap, a deopt or `#check.wrap`
  %r = arith.divui %a, %a {check.zero = 0} : i64
  func.return
}

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a depth policy is a positive limit, and a trap or a deopt
func.func @f() attributes {check.depth_limit = 0} { func.return }

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a depth policy is a positive limit, and a trap or a deopt
func.func @f() attributes {check.depth_limit = 9223372036854775808 : i128} { func.return }

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a depth policy is a positive limit, and a trap or a deopt
func.func @f() attributes {check.depth_failure = #check.wrap} { func.return }

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `check.callee_depth_failure` must be a trap or a deopt
func.func @f() attributes {check.callee_depth_failure = #check.wrap} {
  func.return
}
