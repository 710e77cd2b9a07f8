// RUN: %opt %s -p heap-insert-counts,heap-use-regions | filecheck %s

// CHECK-LABEL: @grow(
// CHECK-NOT: heap.in_region
// CHECK-LABEL: @grow.region(
// CHECK: func.call @grow.region
// CHECK: heap.new({{.*}}) {heap.in_region}
func.func private @grow(%n: i64) -> !heap.object {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %is_leaf = arith.cmpi eq, %n, %zero : i64
  cf.cond_br %is_leaf, ^leaf, ^node
^leaf:
  %null = heap.null : !heap.object
  func.return %null : !heap.object
^node:
  %less = arith.subi %n, %one : i64
  %rest = func.call @grow(%less) : (i64) -> !heap.object
  %node = heap.new(%n, %rest : i64, !heap.object)
  func.return %node : !heap.object
}

func.func private @key(%node: !heap.object) -> i64 {
  %key, %rest = heap.fields %node -> i64, !heap.object
  func.return %key : i64
}

func.func private @rest(%node: !heap.object) -> !heap.object {
  %key, %rest = heap.fields %node -> i64, !heap.object
  func.return %rest : !heap.object
}

// CHECK-LABEL: @only_read
// CHECK-NEXT: %list = func.call @grow.region
// CHECK-NEXT: %[[REGION:.*]] = heap.region
// CHECK-NEXT: func.call @key(%list)
// CHECK-NEXT: heap.release %[[REGION]]
func.func @only_read(%n: i64) -> i64 {
  %list = func.call @grow(%n) : (i64) -> !heap.object
  %key = func.call @key(%list) : (!heap.object) -> i64
  func.return %key : i64
}

// CHECK-LABEL: @a_part_outlives_the_whole
// CHECK-NEXT: func.call @grow(
// CHECK-NOT: heap.region
func.func @a_part_outlives_the_whole(%n: i64) -> i64 {
  %list = func.call @grow(%n) : (i64) -> !heap.object
  %rest = func.call @rest(%list) : (!heap.object) -> !heap.object
  %key = func.call @key(%rest) : (!heap.object) -> i64
  func.return %key : i64
}

// Its garbage would stay for as long as the region.
func.func private @wasteful(%n: i64, %keeps: i1) -> !heap.object {
  %null = heap.null : !heap.object
  %rest = func.call @wasteful(%n, %keeps) : (i64, i1) -> !heap.object
  cf.cond_br %keeps, ^node(%rest : !heap.object), ^node(%null : !heap.object)
^node(%kept: !heap.object):
  %node = heap.new(%n, %kept : i64, !heap.object)
  func.return %node : !heap.object
}

// CHECK-LABEL: @a_builder_drops_a_part
// CHECK-NEXT: func.call @wasteful(
// CHECK-NOT: heap.region
func.func @a_builder_drops_a_part(%n: i64, %keeps: i1) -> i64 {
  %list = func.call @wasteful(%n, %keeps) : (i64, i1) -> !heap.object
  %key = func.call @key(%list) : (!heap.object) -> i64
  func.return %key : i64
}
