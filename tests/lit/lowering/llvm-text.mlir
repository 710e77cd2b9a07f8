// RUN: %opt %s -p convert-core-to-llvm -t llvm | filecheck %s

// A private function cannot clash with the C library.
// CHECK-LABEL: define internal ccc double @"fn.sin"(double
// CHECK: call ccc double @"sin"(double
// CHECK: fadd double %{{\w+}}, 0x8000000000000000
// CHECK: declare ccc double @"sin"(double) nobuiltin nounwind willreturn memory(none)
func.func private @sin(%x: f64) -> f64 {
  %zero = arith.constant -0.0 : f64
  %0 = math.sin %x : f64
  %1 = arith.addf %0, %zero : f64
  func.return %1 : f64
}

// CHECK-LABEL: define ccc i64 @"one_target_twice"(i1 zeroext %v0, i64 %v1, i64 %v2)
// CHECK: br i1 %v0, label %[[JOIN:\w+]], label %[[DETOUR:[\w.]+]]
// CHECK: phi i64 [%v1, %{{\w+}}], [%v2, %[[DETOUR]]]
// CHECK: add nsw i64
// CHECK: [[DETOUR]]:
// CHECK-NEXT: br label %[[JOIN]]
func.func @one_target_twice(%c: i1, %a: index, %b: index) -> index {
  cf.cond_br %c, ^join(%a : index), ^join(%b : index)
^join(%x: index):
  %r = arith.addi %x, %x overflow<nsw> : index
  func.return %r : index
}

// CHECK-LABEL: define internal tailcc i64 @"fn.spin"
// CHECK: %[[RESULT:\w+]] = musttail call tailcc i64 @"fn.spin"
// CHECK-NEXT: ret i64 %[[RESULT]]
func.func private @spin(%a: i64) -> i64 {
  %r = func.call @spin(%a) {check.uncounted} : (i64) -> i64
  func.return %r : i64
}

// The stack is taken once, outside the loop.
// CHECK-LABEL: define ccc void @"memory"
// CHECK: alloca i8, i64 24, align 16
// CHECK: br label
// CHECK: load i16, ptr @"[[TABLE:[\w.]+]]"
// CHECK: store i16
// CHECK: store ptr @"[[EMPTY:[\w.]+]]"
// CHECK: call ccc double @"fn.sin"(double
// CHECK: @"[[TABLE]]" = private constant [2 x i16] [i16 7, i16 -1]
// CHECK: @"[[EMPTY]]" = private constant [1 x i64] [i64 0]
func.func @memory(%x: f64) {
  cf.br ^loop
^loop:
  %room = raw.stack 24
  %table = raw.table array<i16: 7, -1>
  %empty = raw.table array<i64>
  %item = raw.load %table : i16
  raw.store %item, %room : i16
  raw.store %empty, %room : !raw.ptr
  %f = raw.function @sin
  %r = raw.call %f(%x) : (f64) -> f64
  cf.br ^loop
}

// CHECK-LABEL: define internal ccc void @"fn.greet"(ptr
// CHECK: @"newel.runtime.buffer.write"({{.*}}, i64 3)
// CHECK: c"\C3\A9\0A"
// CHECK: define ccc i64 @"newel.entry.greet.0"(ptr %v0, ptr %v1, ptr %v2)
// CHECK: define ccc void @"c_greet"(ptr %v0, ptr %v1, ptr %v2)
func.func private @greet() {
  host.write_text "é\n"
  func.return
}
host.export "greet" = @greet [] as "c_greet"
