// RUN: %roundtrip

builtin.module {
  func.func @operators(%n: !harn.int, %x: f64, %b: i1) {
    %0 = harn.constant -9223372036854775808
    %1 = harn.add %n, %n : (!harn.int, !harn.int) -> !harn.int
    %2 = harn.sub %n, %x : (!harn.int, f64) -> f64
    %3 = harn.mul %x, %n : (f64, !harn.int) -> f64
    %4 = harn.div %x, %x : (f64, f64) -> f64
    %5 = harn.rem %n, %n : (!harn.int, !harn.int) -> !harn.int
    %6 = harn.pow %n, %n : (!harn.int, !harn.int) -> !harn.int
    %7 = harn.neg %x : (f64) -> f64
    %8 = harn.compare "<=" %n, %x : !harn.int, f64
    %9 = harn.compare "!=" %b, %n : i1, !harn.int
    %10 = harn.truth %x : f64
    %11 = harn.builtin "floor"(%x) : (f64) -> !harn.int
    %12 = harn.builtin "min"(%n, %x) : (!harn.int, f64) -> f64
    harn.expect "int" %n as "argument" "function 'gr\C3\B6\C3\9Fe' parameter 'n'" : !harn.int
    %13 = harn.to_counter %n
    %14 = harn.from_counter %13
    harn.print %b : i1
    harn.no_match
  }
}
