// RUN: %errors | filecheck %s

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a block must end with a terminator
  %x = arith.addi %a, %a : i64
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `func.return` must be the last op of its block
  func.return
  func.return
}

// -----

"func.func"() <{sym_name = "f", function_type = () -> ()}> ({
^entry:
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a branch must stay in its region, and not go to the entry block
  cf.br ^entry
}) : () -> ()

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `cf.br`: the branch's arguments must be (i64), not ()
  cf.br ^next
^next(%x: i64):
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `cf.cond_br`: the branch's arguments must be (i64), not (i1)
  cf.cond_br %c, ^next(%a : i64), ^next(%c : i1)
^next(%x: i64):
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `cf.switch`: the branch's arguments must be (i64), not ()
  cf.switch %a : i64, [default: ^next(%a : i64), 1: ^next]
^next(%x: i64):
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: a function must stand at the top of a module
  func.func @g() { func.return }
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  %r = scf.if %c -> (i64) {
    // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `scf.yield`: the operands must be (i64), not (i1)
    scf.yield %c : i1
  } else {
    scf.yield %a : i64
  }
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `scf.if`: what an empty region gives must be (i64), not ()
  %r = "scf.if"(%c) ({ scf.yield %a : i64 }, {}) : (i1) -> i64
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `scf.if`: the region's arguments must be (), not (i64)
  "scf.if"(%c) ({ ^entry(%x: i64): scf.yield }, {}) : (i1) -> ()
  func.return
}

// -----

func.func @f(%c: i1, %a: i64) {
  %r = scf.while (%x = %a) : (i64) -> i64 {
    // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `scf.condition`: the operands must be (i1, i64), not (i1, i1)
    scf.condition(%c) %c : i1
  } do {
^body(%y: i64):
    scf.yield %y : i64
  }
  func.return
}
