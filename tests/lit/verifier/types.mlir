// RUN: %errors | filecheck %s

func.func @f(%c: i1, %a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.cmpi`: the right operand must be (i64), not (i1)
  %r = "arith.cmpi"(%a, %c) <{predicate = 0 : i64}> : (i64, i1) -> i1
  func.return
}

// -----

func.func @f(%x: f64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.cmpf` has no predicate 16
  %r = "arith.cmpf"(%x, %x) <{predicate = 16 : i64}> : (f64, f64) -> i1
  func.return
}

// -----

func.func @f(%x: f64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.extf` cannot make f32 of f64
  %r = arith.extf %x : f64 to f32
  func.return
}

// -----

func.func @f(%x: f64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.truncf` cannot make f64 of f64
  %r = arith.truncf %x : f64 to f64
  func.return
}

// -----

func.func @f(%i: index) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `arith.bitcast` cannot make f32 of index
  %r = arith.bitcast %i : index to f32
  func.return
}

// -----

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `func.return`: Expected arguments to have the same types
  func.return %a : i64
}

// -----

llvm.func @f(%a: i64) -> i32 {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: `llvm.return`: the result must be (i32), not (i64)
  llvm.return %a : i64
}

// -----

// CHECK: :[[# @LINE + 1]]:1: error: `func.func`: the entry's arguments must be (i64), not (i32)
"func.func"() <{sym_name = "f", function_type = (i64) -> ()}> ({
^entry(%a: i32):
  func.return
}) : () -> ()
