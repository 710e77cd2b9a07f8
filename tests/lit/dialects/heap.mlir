// RUN: %roundtrip

builtin.module {
  func.func private @digits(!heap.array, i64) -> i64
  func.func @objects(%n: i64, %x: f64) {
    %0 = heap.null : !heap.object
    %1 = heap.is_null %0
    %2 = heap.new(%n, %0 : i64, !heap.object)
    %3, %4 = heap.fields %2 -> i64, !heap.object
    %5 = heap.new
    heap.fields %5
    %6 = heap.cell(%n, %x : i64, f64)
    %7 = heap.load [i64, f64] %6 at 1 -> f64
    heap.store [i64, f64] %6 at 0(%n, %7 : i64, f64)
    heap.retain %2 : !heap.object
    heap.open %2(%3, %4 : i64, !heap.object) keeping array<i32: 1>
    %8 = heap.open %2(%3, %4 : i64, !heap.object) keeping array<i32> -> !heap.object
    %9 = heap.renew %8(%n, %0 : i64, !heap.object)
    heap.discard %8
    func.return
  }
  func.func @arrays(%n: i64, %x: f64) {
    %0 = heap.null : !heap.array
    %1 = heap.constant array<i8: 104, -61>
    heap.length %n
    %2 = heap.allocate [i64, f64] %n
    %3 = heap.set unique [i64, f64] %2, %n, %n(%n, %x : i64, f64)
    %4, %5 = heap.get [i64, f64] %3, %n, %n -> i64, f64
    %6 = heap.slice [i8] %1, %n, %n
    %7 = heap.reserve [i8] %6, %n, %n
    %8, %9, %10 = heap.take [i64, f64] %3, %n, %n -> i64, f64
    %11 = heap.push [] %0, %n
    %12 = heap.insert [f64] %0, %n, %n(%x : f64)
    %13 = heap.remove [f64] %12, %n, %n
    %14 = heap.append [i8] %7, %n, %1, %n
    %15, %16 = heap.write [i8] %14, %n, %n by @digits(%n : i64)
    %17 = heap.magnitude [i64, f64] %3, %n, %n at 0
    %18 = heap.order %3, %n
    heap.release %15 : !heap.array
    func.return
  }
  func.func @cells(%vector: !heap.object, %n: i64, %x: f64) {
    %0 = heap.vector_get [f64] in [!heap.array, i64] %vector, %n -> f64
    heap.vector_set [f64] in [!heap.array, i64] %vector, %n(%x : f64)
    heap.vector_push [f64] in [!heap.array, i64] %vector(%x : f64)
    heap.vector_remove [f64] in [!heap.array, i64] %vector, %n
    %1 = heap.watched_cell tracked(%vector : !heap.object)
    %2 = heap.weak %1
    %3 = heap.strong %2
    %4 = heap.same %1, %3
    %5 = heap.pin %1
    %6 = heap.hold %5
    %7 = heap.hole [i64, !heap.object] %6 at 1
    %8 = heap.region
    heap.keep %1, %5
    heap.collect at_exit
    func.return
  }
}
