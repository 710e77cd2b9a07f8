// An op that is inlined, checked, erased or lowered stays at its own place in the source.
// RUN: %opt %s --tier release --print-debuginfo | filecheck %s --check-prefix=CORE
// RUN: %opt %s --tier release -p convert-core-to-llvm -t llvm | filecheck %s --check-prefix=LLVM

func.func private @square(%x: i64) -> i64 {
  %r = arith.muli %x, %x {check.overflow = #check.trap<"too big">} : i64 loc("lib.src":2:3)
  func.return %r : i64 loc("lib.src":3:1)
} loc("lib.src":1:1)

func.func @both(%a: i64, %b: i8) -> (i64, i64) {
  %small = arith.extsi %b : i8 to i64 loc("main.src":11:1)
  %kept = func.call @square(%a) : (i64) -> i64 loc("main.src":12:1)
  %erased = func.call @square(%small) : (i64) -> i64 loc("main.src":13:1)
  func.return %kept, %erased : i64, i64 loc("main.src":14:1)
} loc("main.src":10:1)

// CORE: check.muli {{.*}} loc("lib.src":2:3)
// CORE-NEXT: arith.muli {{.*}} loc("lib.src":2:3)
// CORE-NEXT: func.return {{.*}} loc("main.src":14:1)

// LLVM: c"\01lib.src:2:3\FFtoo big\FF"
// LLVM: ![[LIB:[0-9]+]] = !DIFile(filename: "lib.src"
// LLVM-NEXT: ![[SCOPE:[0-9]+]] = !DILexicalBlockFile({{.*}} file: ![[LIB]],
// LLVM-NEXT: !DILocation(line: 2, column: 3, scope: ![[SCOPE]])
