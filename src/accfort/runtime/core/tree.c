#include "core/tree.h"

/* Arrays lie at regular distances, which one multiplication alone would not break up. */
static uint64_t scramble(uint64_t x) {
    x *= UINT64_C(0x9e3779b97f4a7c15);
    return (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static uint64_t priority(const afrt_node *node) { return scramble(node->start); }

static struct afrt_answer *answer_for(afrt_tree *tree, uintptr_t address) {
    return &tree->cache[scramble(address) >> (64 - AFRT_TREE_CACHE_BITS)];
}

static afrt_node **branch_towards(afrt_node *parent, const afrt_node *node) {
    return node->start < parent->start ? &parent->left : &parent->right;
}

void afrt_tree_insert(afrt_tree *tree, afrt_node *node) {
    afrt_node **link = &tree->root;
    while (*link && priority(*link) > priority(node)) link = branch_towards(*link, node);

    /* The subtree that it displaces is split into its two children. */
    afrt_node **lower = &node->left, **higher = &node->right;
    for (afrt_node *rest = *link; rest;) {
        if (rest->start < node->start) {
            *lower = rest;
            lower = &rest->right;
            rest = rest->right;
        } else {
            *higher = rest;
            higher = &rest->left;
            rest = rest->left;
        }
    }
    *lower = *higher = NULL;
    *link = node;
    node->times_cached = 0;
    tree->count++;
    tree->insertions++;
}

static void forget_if_about(struct afrt_answer *answer, afrt_node *node) {
    if (answer->node != node) return;
    *answer = (struct afrt_answer){0};
    node->times_cached--;
}

void afrt_tree_remove(afrt_tree *tree, afrt_node *node) {
    forget_if_about(answer_for(tree, node->start), node);
    for (struct afrt_answer *answer = tree->cache; node->times_cached; answer++)
        forget_if_about(answer, node);

    afrt_node **link = &tree->root;
    while (*link != node) link = branch_towards(*link, node);
    afrt_node *lower = node->left, *higher = node->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *link = lower;
            link = &lower->right;
            lower = lower->right;
        } else {
            *link = higher;
            link = &higher->left;
            higher = higher->left;
        }
    }
    *link = lower ? lower : higher;
    tree->count--;
}

afrt_node *afrt_tree_first(const afrt_tree *tree, uintptr_t start, uintptr_t end) {
    afrt_node *lowest = NULL;
    for (afrt_node *node = tree->root; node;) {
        if (node->end <= start) {
            node = node->right;
        } else {
            lowest = node;
            node = node->start <= start ? NULL : node->left;
        }
    }
    return lowest && lowest->start < end && start < end ? lowest : NULL;
}

afrt_node *afrt_tree_at(afrt_tree *tree, uintptr_t address) {
    struct afrt_answer *answer = answer_for(tree, address);
    afrt_node *node = answer->node;
    if (node ? node->start <= address && address < node->end
             : answer->address == address && answer->insertions == tree->insertions)
        return node;

    if (node) node->times_cached--;
    node = afrt_tree_first(tree, address, address + 1);
    if (node) node->times_cached++;
    *answer = (struct afrt_answer){node, address, tree->insertions};
    return node;
}
