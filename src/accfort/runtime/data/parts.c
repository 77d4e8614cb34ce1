#include "data/parts.h"

#include "core/errors.h"

#define EACH_PART(p, mapping) for (afrt_part *p = (mapping)->parts; p; p = p->next)

static bool is_leaving(const afrt_part *part) {
    return !part->structured && !part->dynamic && !part->is_filler;
}

afrt_part *afrt_add_part(const afrt_action *action, afrt_mapping *mapping,
                         const afrt_shape *shape) {
    afrt_part *part = afrt_allocate(sizeof *part);
    *part = (afrt_part){.next = mapping->parts, .born = action->device->serial, .shape = *shape};
    return mapping->parts = part;
}

static void forget_attachments_in_gaps(afrt_device *device, const afrt_mapping *mapping) {
    uintptr_t start = mapping->host.start;
    for (afrt_node *a; (a = afrt_tree_first(&device->attachments, start, mapping->host.end));) {
        afrt_shape descriptor;
        afrt_shape_of_bytes(&descriptor, a->start, a->end - a->start);
        start = a->end;
        if (!afrt_holds_some(mapping, &descriptor))
            afrt_forget_attachments(device, descriptor.start, descriptor.end);
    }
}

bool afrt_has_leaving_part(const afrt_mapping *mapping) {
    EACH_PART(p, mapping) {
        if (is_leaving(p)) return true;
    }
    return false;
}

void afrt_remove_leaving_parts(const afrt_action *action, afrt_mapping *mapping) {
    bool has_removed = false;
    for (afrt_part **link = &mapping->parts, *part; (part = *link);) {
        if (!is_leaving(part)) {
            link = &part->next;
            continue;
        }
        *link = part->next;
        free(part);
        has_removed = true;
    }
    if (has_removed) forget_attachments_in_gaps(action->device, mapping);
}

/* ---- Finding ---- */

static afrt_part *equal_part(const afrt_mapping *mapping, const afrt_shape *shape) {
    EACH_PART(p, mapping) {
        if (!p->is_filler && afrt_same_shape(&p->shape, shape)) return p;
    }
    return NULL;
}

afrt_part *afrt_covering_part(const afrt_mapping *mapping, const afrt_shape *shape) {
    afrt_part *equal = equal_part(mapping, shape);
    if (equal) return equal;
    EACH_PART(p, mapping) {
        if (!p->is_filler && afrt_shape_includes(&p->shape, shape)) return p;
    }
    return NULL;
}

afrt_part *afrt_part_for(const afrt_mapping *mapping, const afrt_shape *shape) {
    if (!mapping->parts || !mapping->parts->next) return mapping->parts;
    afrt_part *covering = afrt_covering_part(mapping, shape);
    if (covering) return covering;
    EACH_PART(p, mapping) {
        if (!p->is_filler && afrt_shapes_meet(&p->shape, shape)) return p;
    }
    return mapping->parts;
}

bool afrt_includes_a_part(const afrt_shape *shape, const afrt_mapping *mapping) {
    EACH_PART(p, mapping) {
        if (!p->is_filler && afrt_shape_includes(shape, &p->shape)) return true;
    }
    return false;
}

void afrt_release_parts(afrt_mapping *mapping, const afrt_shape *shape, bool finalize) {
    const afrt_part *only = afrt_span(shape) ? afrt_covering_part(mapping, shape) : mapping->parts;
    EACH_PART(p, mapping) {
        if (!p->dynamic || (only ? p != only : !afrt_shapes_meet(&p->shape, shape))) continue;
        int64_t dropped = finalize ? p->dynamic : 1;
        p->dynamic -= dropped;
        mapping->dynamic -= dropped;
    }
}

bool afrt_holds_some(const afrt_mapping *mapping, const afrt_shape *shape) {
    if (!mapping->parts) {
        afrt_shape whole;
        afrt_shape_of_bytes(&whole, mapping->host.start, mapping->host.end - mapping->host.start);
        return afrt_shapes_meet(&whole, shape);
    }
    if (equal_part(mapping, shape)) return true;
    EACH_PART(p, mapping) {
        if (afrt_shapes_meet(&p->shape, shape)) return true;
    }
    return false;
}

/* ---- Selecting bytes ---- */

typedef enum { NEUTRAL, GIVES, WITHHOLDS } vote;

typedef struct {
    const afrt_mapping *mapping;
    afrt_selection kind;
    uint64_t now;
} selector;

static vote vote_of(const selector *s, const afrt_part *part) {
    if (s->kind == AFRT_HELD || s->mapping->leaving) return GIVES;
    if (part->is_filler) return NEUTRAL;
    bool is_meant = s->kind == AFRT_ARRIVING ? part->born == s->now : is_leaving(part);
    return is_meant ? GIVES : WITHHOLDS;
}

/* Whether the byte is selected. Lowers `end` to where the answer may change. */
static bool is_selected(const selector *s, uintptr_t address, uintptr_t *end) {
    vote strongest = NEUTRAL;
    EACH_PART(p, s->mapping) {
        if (afrt_shape_has(&p->shape, address, end) && vote_of(s, p) > strongest)
            strongest = vote_of(s, p);
    }
    return strongest == GIVES;
}

bool afrt_holds_all(const afrt_mapping *mapping, const afrt_shape *shape) {
    if (!afrt_covers(mapping, shape)) return false;
    if (!mapping->parts || equal_part(mapping, shape)) return true;
    selector s = {mapping, AFRT_HELD, 0};
    for (uintptr_t at = shape->start, end; at < shape->end; at = end) {
        end = shape->end;
        if (afrt_shape_has(shape, at, &end) && !is_selected(&s, at, &end)) return false;
    }
    return true;
}

void afrt_transfer_parts(const afrt_action *action, afrt_mapping *mapping, const afrt_shape *shape,
                         afrt_direction direction, afrt_selection kind) {
    selector s = {mapping, kind, action->device->serial};
    bool gives_some = false, gives_all = false, withholds = false;
    EACH_PART(p, mapping) {
        if (vote_of(&s, p) != GIVES) continue;
        gives_some = true;
        gives_all = gives_all || afrt_shape_includes(&p->shape, shape);
    }
    if (!gives_some) return;
    EACH_PART(p, mapping) {
        if (vote_of(&s, p) == WITHHOLDS && afrt_shapes_meet(&p->shape, shape)) withholds = true;
    }
    if (gives_all && !withholds) {
        afrt_transfer(action, mapping, shape, direction);
        return;
    }
    for (uintptr_t at = shape->start, end; at < shape->end; at = end) {
        end = shape->end;
        if (!afrt_shape_has(shape, at, &end) || !is_selected(&s, at, &end)) continue;
        afrt_shape piece;
        afrt_shape_of_bytes(&piece, at, end - at);
        afrt_transfer(action, mapping, &piece, direction);
    }
}
