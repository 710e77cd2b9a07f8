// RUN: %errors -p core-verify | filecheck %s

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.addi`: %x is not defined on every path to here
  %x = arith.addi %x, %a : i64
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.addi`: operand 1 is not defined on every path to here
  %0 = arith.addi %a, %1 : i64
  %1 = arith.addi %a, %a : i64
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  cf.cond_br %c, ^side, ^join
^side:
  %x = arith.addi %a, %a : i64
  cf.br ^join
^join:
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `host.write`: %x is not defined on every path to here
  host.write %x : i64
  func.return
}

// -----

// Neither way into the cycle dominates the other.
func.func @f(%c: i1, %a: i64) {
  cf.cond_br %c, ^left, ^right
^left:
  %x = arith.addi %a, %a : i64
  cf.br ^right
^right:
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `host.write`: %x is not defined on every path to here
  host.write %x : i64
  cf.br ^left
}

// -----

func.func @f(%c: i1, %a: i64) {
  %r = scf.if %c -> (i64) {
    // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `scf.yield`: %r is not defined on every path to here
    scf.yield %r : i64
  } else {
    scf.yield %a : i64
  }
  func.return
}

// -----

%outer = arith.constant 1 : i64
func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `host.write`: %outer is not defined on every path to here
  host.write %outer : i64
  func.return
}

// -----

func.func @f(%a: i64) {
  func.return
^unreachable:
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.addi`: %x is not defined on every path to here
  %x = arith.addi %x, %a : i64
  func.return
}

// -----

// Neither the order of blocks nor an unreachable predecessor matters.
// CHECK: func.func @f
func.func @f(%a: i64) {
  cf.br ^first
^second:
  host.write %x : i64
  func.return
^first:
  %x = arith.addi %a, %a : i64
  cf.br ^second
^unreachable:
  host.write %x : i64
  cf.br ^second
}
