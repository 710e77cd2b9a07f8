// RUN: %errors -p convert-core-to-llvm | filecheck %s

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `host.write_text` outside a function
host.write_text "x"

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `arith.floordivsi`
  %r = arith.floordivsi %a, %a : i64
  func.return
}

// -----

func.func @f(%c: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `scf.if`
  scf.if %c {
    host.write_text "x"
  }
  func.return
}

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower the type vector<2xi64>
func.func private @f(vector<2xi64>)

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower the type f16
  %r = arith.sitofp %a : i64 to f16
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower the type i0
  %r = arith.trunci %a : i64 to i0
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower a constant of type tensor<2xi8>
  %r = arith.constant dense<1> : tensor<2xi8>
  func.return
}

// -----

func.func @f(%a: i128) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `check.divsi` on integers wider than 64 bits
  %r = check.divsi %a, %a : i128
  func.return
}

// -----

func.func @f(%x: f64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `arith.fptosi` on integers wider than 64 bits
  %r = arith.fptosi %x : f64 to i65
  func.return
}

// -----

func.func @f(%a: i128) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `arith.uitofp` on integers wider than 64 bits
  %r = arith.uitofp %a : i128 to f64
  func.return
}

// -----

// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: names that begin with `llvm.` are reserved
func.func private @llvm.trap()

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `raw.function` needs a function that neither fails nor writes
  %p = raw.function @f
  check.fail #check.deopt
}

// -----

func.func @f(%a: i100) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: cannot lower `arith.shli` on integers wider than 64 bits
  %r = arith.shli %a, %a : i100
  func.return
}
