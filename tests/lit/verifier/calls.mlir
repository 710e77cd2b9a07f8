// RUN: %errors | filecheck %s

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: there is no function @g
  func.call @g() : () -> ()
  func.return
}

// -----

func.func @f() { func.return }
llvm.func @g() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: there is no function @f
  llvm.call @f() : () -> ()
  llvm.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `func.call`: the arguments must be (i64), not ()
  func.call @f() : () -> ()
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `func.call`: the results must be (), not (i64)
  %r = func.call @f() : () -> i64
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `check.try_call`: the results must be (i1), not (i1, i64)
  %failed, %r = check.try_call @f() : () -> (i1, i64)
  func.return
}

// -----

func.func private @g()
func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `check.try_call` needs a function with a body
  %failed = check.try_call @g() : () -> i1
  func.return
}

// -----

func.func @f() { func.return }
// CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: @f is defined twice
func.func @f() { func.return }

// -----

// A call looks in the nearest module.
func.func private @outer()
builtin.module {
  func.func @f() {
    func.call @f() : () -> ()
    // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: there is no function @outer
    func.call @outer() : () -> ()
    func.return
  }
}
