// RUN: %errors | filecheck %s

func.func @f(%a: i64) {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: Expected ','
  %r = check.addi %a %a
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: there is no op `no.such_op`
  no.such_op
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: End of file reached before closing string literal
  host.write_text "a string that does not end a string that does not end a string that does not end 
  func.return
}

// -----

func.func @f() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: {{.*}}300
  %r = raw.table array<i8: 300>
  func.return
}
