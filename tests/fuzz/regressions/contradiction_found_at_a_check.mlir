// That the two orders contradict each other comes out only when a check asks for the difference.
// RUN: newel run %s --tier release --call entry 1 2 | filecheck %s
// CHECK: {{^1$}}
func.func @entry(%a: i64, %b: i64) -> i64 {
  %less = arith.cmpi slt, %a, %b : i64
  %more = arith.cmpi sgt, %a, %b : i64
  %both = arith.andi %less, %more : i1
  cf.cond_br %both, ^never, ^always
^never:
  %gap = check.subi %a, %b overflow #check.trap<"overflow"> : i64
  func.return %gap : i64
^always:
  func.return %a : i64
}
