// RUN: %errors | filecheck %s

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `raw.table`: a table holds integers of 8, 16, 32 or 64 bits
  %p = raw.table array<f64: 1.0>
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `raw.stack`: the size must be from 0 to 2**31 - 1
  %p = raw.stack -1
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: there is no function @missing
  %p = raw.function @missing
  func.return
}
