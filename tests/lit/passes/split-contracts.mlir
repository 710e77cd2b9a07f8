// RUN: %opt %s -p split-contracts | filecheck %s
// RUN: %opt %s -p split-contracts,core-simplify-cfg,erase-checks | filecheck %s --check-prefix PROVED

// CHECK-LABEL: func.func @halve(
// CHECK: check.require "pre"
// CHECK-NEXT: func.call @halve.body(%x)
// CHECK-LABEL: func.func private @halve.body(
// CHECK: check.assume %natural
// CHECK-NOT: check.require
// CHECK: arith.shrsi
func.func @halve(%x: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %natural = arith.cmpi sge, %x, %zero : i64
  check.require "pre" %natural else #check.trap<"negative">
  %one = arith.constant 1 : i64
  %half = arith.shrsi %x, %one : i64
  func.return %half : i64
}

// PROVED-LABEL: @twice
// PROVED: check.require "call"
// PROVED-NEXT: func.call @halve.body
// PROVED-NOT: check.require
// PROVED: func.call @halve.body
func.func @twice(%x: i64) -> i64 {
  %half = func.call @halve(%x) : (i64) -> i64
  %quarter = func.call @halve(%half) : (i64) -> i64
  func.return %quarter : i64
}

// The body would write a second time.
// CHECK-LABEL: func.func @writes_first(
// CHECK-NOT: @writes_first.body
func.func @writes_first(%ok: i1) {
  host.write_text "called"
  check.require "pre" %ok else #check.trap<"no">
  func.return
}

func.func @caller(%ok: i1) {
  func.call @writes_first(%ok) : (i1) -> ()
  func.return
}

// The name of its body is taken.
// CHECK-LABEL: func.func @taken(
// CHECK-NOT: func.call
// CHECK: func.return
func.func @taken(%ok: i1) {
  check.require "pre" %ok else #check.trap<"no">
  func.return
}

func.func @taken.body(%ok: i1) {
  func.call @taken(%ok) : (i1) -> ()
  func.return
}
