func.func @main() {
  func.return
}

func.func @flipped(%x: f64) -> f64 {
  %z = "tally.imaginary"(%x) : (f64) -> !tally.complex
  %w = "tally.conjugate"(%z) : (!tally.complex) -> !tally.complex
  %y = "tally.height"(%w) : (!tally.complex) -> f64
  func.return %y : f64
}

func.func @digits(%a: i64, %b: i64) -> i64 {
  %sum = "tally.add"(%a, %b) : (i64, i64) -> i64
  %count = "tally.digits"(%sum) : (i64) -> i64
  func.return %count : i64
}
