// A recursion whose limit is too deep for a borrowed stack. LLVM cannot make a loop of it.
func.func @descend(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %done = arith.cmpi eq, %n, %zero : i64
  cf.cond_br %done, ^bottom, ^deeper
^bottom:
  func.return %zero : i64
^deeper:
  %less = arith.subi %n, %one : i64
  %below = func.call @descend(%less) : (i64) -> i64
  %mixed = arith.xori %below, %n : i64
  %result = arith.addi %mixed, %one : i64
  func.return %result : i64
}

func.func @main() {
  %fits = arith.constant 3 : i64
  %endless = arith.constant -1 : i64
  %a = func.call @descend(%fits) : (i64) -> i64
  host.write %a : i64
  %b = func.call @descend(%endless) : (i64) -> i64
  func.return
}
