// expected output: nodes 211111 repeats 39998907
// The twin of prefix_tree.nyash.
"use strict";

class Node {
  constructor() {
    this.children = new Array(10).fill(null);
    this.ends = 0;
  }
}

const root = new Node();
let seed = 17, nodes = 1, repeats = 0;
for (let i = 0; i < 4000000; ++i) {
  seed = (seed * 48271) % 2147483647;
  let node = root;
  for (let rest = seed % 200000; rest > 0; rest = Math.floor(rest / 10)) {
    const digit = rest % 10;
    if (node.children[digit] === null) {
      node.children[digit] = new Node();
      ++nodes;
    }
    node = node.children[digit];
  }
  repeats += node.ends++;
}
console.log(`nodes ${nodes} repeats ${repeats}`);
