package source

import (
	"slices"
	"strings"

	"pith/internal/base/fault"
	"pith/internal/transfer/cell"
)

// listWords are the member names, normalized by cell.Word, under which documents keep their links.
var listWords = []string{"links", "data", "shorturls", "shortlinks", "urls", "items", "results", "linkhistory", "redirects"}

func (d *document) isWrapper(n *node) bool {
	wanted, _ := d.wrapped(n, false) // fails only if alone is true
	return wanted != nil && !n.has(d.isRecord)
}

// names reports whether n has a scalar member whose name means one of fields.
func (d *document) names(n *node, fields ...field) bool {
	return n.has(func(member *node) bool {
		m := d.meaning(member.name)
		return member.kind == scalarNode && m.known && slices.Contains(fields, m.field)
	})
}

// isRecord distinguishes a single link from a map of keys, whose keys may include "url" or "to".
func (d *document) isRecord(n *node) bool {
	unknownEntries := len(n.where(func(member *node) bool { return d.isEntry(member) && !d.meaning(member.name).known }))
	switch {
	case !n.isObject() || n.open || d.mapsEntries() && n.depth == 0:
		return false
	case !d.names(n, fieldURL):
		return len(n.children) > 0 && !n.holdsURL()
	}
	return 2*unknownEntries < len(n.children) && (unknownEntries == 0 || len(n.where(d.isEntry)) < len(n.children))
}

// isEntry reports whether n could be a value in a map of keys: a URL, or an object with one.
func (d *document) isEntry(n *node) bool {
	return n.isURL() || n.isObject() && (d.names(n, fieldURL) || len(n.where((*node).isURL)) == 1)
}

func (d *document) isMap(n *node) bool {
	filled := n.where(func(member *node) bool { return member.kind != scalarNode || member.text != "" })
	return len(filled) == 0 || 2*len(n.where((*node).holdsURL)) > len(filled)
}

// wrapped returns a predicate for the members of n that hold its links, or nil if n itself is a
// link or a map of keys.
func (d *document) wrapped(n *node, alone bool) (func(*node) bool, error) {
	if alone && d.table != "" && n.depth == 0 {
		chosen := func(member *node) bool { return strings.EqualFold(member.name, d.table) }
		if !n.open && !n.has(chosen) {
			return nil, fault.Bad("table", "the file has no %.40q; it has %s", d.table, namesOf(n.children))
		}
		return chosen, nil
	}
	isSeries := func(member *node) bool { return member.kind == listNode && member.has((*node).isObject) }
	ownURL := n.has((*node).isURL)
	known := func(member *node) bool {
		return member.kind != scalarNode && slices.Contains(listWords, cell.Word(member.name)) && (member.holdsURL() || !ownURL) &&
			(!alone || !d.names(member, fieldURL) || !d.isRecord(member) || d.names(member, fieldKey, fieldShortURL))
	}
	lists := n.where(known)
	hasSeries := slices.ContainsFunc(lists, isSeries)
	switch hasURL := len(lists) > 0 && d.names(n, fieldURL); {
	case hasURL && (!hasSeries || d.names(n, fieldKey, fieldShortURL)):
		return nil, nil
	case alone && !hasSeries && 2*len(n.where(d.isEntry)) > len(n.children)+len(lists):
		return nil, nil
	case len(lists) > 0:
		return known, nil
	case !alone || d.isRecord(n):
		return nil, nil
	}
	// No member has a known name, so use the only list that holds URLs, or else the only such
	// member.
	if lists = n.where(func(member *node) bool { return member.kind == listNode && member.holdsURL() }); len(lists) > 1 {
		return nil, fault.Bad("table", "the lists %s all hold URLs; import one at a time, with --table", namesOf(lists))
	} else if len(lists) == 0 {
		lists = n.where((*node).holdsURL)
	}
	if len(lists) != 1 || lists[0].kind == scalarNode || d.isEntry(lists[0]) {
		return nil, nil
	}
	return func(member *node) bool { return member == lists[0] }, nil
}
