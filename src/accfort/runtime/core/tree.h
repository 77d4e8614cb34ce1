/* A set of disjoint address ranges: a treap, behind a cache of recent questions. */
#ifndef AFRT_TREE_H
#define AFRT_TREE_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* The first member of whatever is stored. */
typedef struct afrt_node {
    uintptr_t start, end;
    struct afrt_node *left, *right;
    unsigned times_cached;
} afrt_node;

enum { AFRT_TREE_CACHE_BITS = 9 };

/* All zeros is an empty tree. */
typedef struct {
    afrt_node *root;
    size_t count;
    uint64_t insertions;
    struct afrt_answer {
        afrt_node *node;
        /* With no node: nothing held `address` after this many insertions. */
        uintptr_t address;
        uint64_t insertions;
    } cache[1 << AFRT_TREE_CACHE_BITS];
} afrt_tree;

void afrt_tree_insert(afrt_tree *tree, afrt_node *node);
void afrt_tree_remove(afrt_tree *tree, afrt_node *node);
afrt_node *afrt_tree_at(afrt_tree *tree, uintptr_t address);
/* The lowest node that shares a byte with start to end - 1. */
afrt_node *afrt_tree_first(const afrt_tree *tree, uintptr_t start, uintptr_t end);

#pragma GCC visibility pop
#endif
