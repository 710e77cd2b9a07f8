// RUN: %errors | filecheck %s

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.compare`: the relation must be one of == != < <= > >=
  %r = sspur.compare "<>" %n, %n : i64
  func.return
}

// -----

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.builtin`: there is no builtin `cube`
  %r = sspur.builtin "cube"(%n) : (i64) -> i64
  func.return
}

// -----

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.builtin`: wrong types for `sqrt`
  %r = sspur.builtin "sqrt"(%n) : (i64) -> f64
  func.return
}

// -----

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.add`:
  %r = "sspur.add"(%n, %x) : (i64, f64) -> i64
  func.return
}

// -----

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.log`: there must be one value between each two pieces of text
  sspur.log ["a"] (%n : i64)
  func.return
}

// -----

func.func @f(%n: i64, %x: f64, %b: i1) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `sspur.require`: there must be one value between each two pieces of text
  sspur.require "pre" %b else ["a", "b"]
  func.return
}
