// RUN: %roundtrip

builtin.module {
  llvm.func @unsigned(%n: i32) -> f64 {
    %0 = llvm.uitofp %n : i32 to f64
    llvm.return %0 : f64
  }
}
