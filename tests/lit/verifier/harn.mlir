// RUN: %errors | filecheck %s

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.add`: the result must have type f64
  %r = harn.add %n, %x : (!harn.int, f64) -> !harn.int
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.neg`: the result must have type !harn.int
  %r = harn.neg %n : (!harn.int) -> f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.compare`: the relation must be one of == != < <= > >=
  %r = harn.compare "<>" %n, %x : !harn.int, f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.compare`: bools have no order
  %r = harn.compare "<" %b, %b : i1, i1
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.builtin`: there is no builtin `cube`
  %r = harn.builtin "cube"(%x) : (f64) -> f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.builtin`: wrong arguments for `min`
  %r = harn.builtin "min"(%x) : (f64) -> f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.builtin`: wrong arguments for `sqrt`
  %r = harn.builtin "sqrt"(%b) : (i1) -> f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.builtin`: the result must have type !harn.int
  %r = harn.builtin "floor"(%x) : (f64) -> f64
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.expect`: the type must be "int" or "float"
  harn.expect "bool" %n as "argument" "f" : !harn.int
  func.return
}

// -----

func.func @f(%n: !harn.int, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `harn.expect`: the role must be one of: argument, default, binding, bound
  harn.expect "int" %n as "guest" "f" : !harn.int
  func.return
}
