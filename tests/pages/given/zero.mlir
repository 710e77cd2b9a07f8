func.func @f() -> i64 {
  %zero = arith.constant 0 : i64
  %rest = arith.remsi %zero, %zero : i64
  func.return %rest : i64
}
