// expected output: nodes 211111 repeats 39998907
// The twin of prefix_tree.nyash.
#include <cstdio>
#include <memory>

struct Node {
    std::unique_ptr<Node> children[10];
    long ends = 0;
};

int main() {
    Node root;
    long seed = 17, nodes = 1, repeats = 0;
    for (int i = 0; i < 4000000; ++i) {
        seed = seed * 48271 % 2147483647;
        Node* node = &root;
        for (long rest = seed % 200000; rest > 0; rest /= 10) {
            auto& child = node->children[rest % 10];
            if (!child) {
                child = std::make_unique<Node>();
                ++nodes;
            }
            node = child.get();
        }
        repeats += node->ends++;
    }
    std::printf("nodes %ld repeats %ld\n", nodes, repeats);
}
