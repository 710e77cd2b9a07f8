// RUN: %opt %s | %opt | filecheck %s
// RUN: %opt %s -p convert-core-to-llvm -t llvm | filecheck %s --check-prefix LLVM

builtin.module attributes {profile.size = 2 : i64} {
// An entry takes the context and gives a status even if it has no use for them, and owns its array.
// LLVM:      define ccc {i64, i64} @"entry"(ptr %{{.*}}, ptr %{{.*}}, ptr %{{.*}}, i64 %{{.*}})
// LLVM:      call ccc void @"newel.runtime.heap.release_array"
func.func @entry(%xs: !heap.array, %n: i64) -> i64 attributes {link.entry} {
  func.return %n : i64
}

// CHECK: link.call to "far" stack 4096 heap(%xs, %n) : (!heap.array, i64) -> i64
// LLVM:  call ccc {i64, i64} @"far"(ptr
func.func @caller(%xs: !heap.array, %n: i64) -> i64 {
  %r = link.call to "far" stack 4096 heap (%xs, %n) : (!heap.array, i64) -> i64
  func.return %r : i64
}

// CHECK: link.is_open 1 after 3
// CHECK: link.call door 1()
func.func @door() -> i1 {
  %open = link.is_open 1 after 3
  link.call door 1 () : () -> ()
  func.return %open : i1
}
}
