package source

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pith/internal/fault"
	"pith/internal/transfer/cell"
)

// listWords are the names under which a document keeps its links, as cell.Word has them.
var listWords = []string{"links", "data", "shorturls", "shortlinks", "urls", "items", "results", "linkhistory", "redirects"}

// document finds the links in JSON or YAML: a list of records, a map from key to URL or to record,
// or one of those inside an object with details of the export.
type document struct {
	*records
	// readAhead reads more children of an open node.
	readAhead func(*node) error
}

func (f *File) newDocument() *document { return &document{records: f.newRecords()} }

// visit calls read, and then passes over whatever read has left of n.
func (d *document) visit(n *node, read func(*node) error) error {
	if err := read(n); err != nil || !n.open {
		return err
	}
	return d.each(n, func(*node) error { return nil })
}

// each visits n's children. It lets go of those of an open node, which may be most of a large file.
func (d *document) each(n *node, read func(*node) error) error {
	for {
		children, more := n.children, n.open
		if more {
			n.children = nil
		}
		for _, child := range children {
			var err error
			if child.open {
				err = d.readAhead(child)
			}
			if err == nil {
				err = d.visit(child, read)
			}
			if err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
		if err := d.readAhead(n); err != nil {
			return err
		}
	}
}

// value reads the links in n. alone means that n is not one of a series, and so may be a map.
func (d *document) value(n *node, alone bool) error {
	switch {
	case n.kind == listNode:
		return d.list(n)
	case n.kind == scalarNode && n.bare:
		return d.refuse(n.line, "a link must be an object or a URL")
	case n.kind == scalarNode:
		return d.take(record{line: n.line, values: []namedValue{{"url", n.text}}})
	case len(n.children) == 1 && n.children[0].name == "visit" && n.children[0].isObject() && (!alone || d.isVisit(n.children[0])):
		return d.addJSONVisit(n.children[0])
	}
	wanted, err := d.wrapped(n, alone)
	switch {
	case err != nil:
		return err
	case wanted != nil:
		return d.unwrap(n, wanted)
	case !alone || d.isRecord(n):
		return d.record(n)
	case len(n.children) < 20 && !d.isMap(n) && !d.mapsEntries():
		return fault.Bad("map", "line %d starts an object that could be one link or a map of keys; pass --map url=FIELD if it is one link, or --map key=%s if it is a map", n.line, entryName)
	}
	return d.each(n, d.entry)
}

func (d *document) isVisit(n *node) bool {
	return n.has(func(member *node) bool { return member.name == "at" })
}

func (d *document) mapsEntries() bool { return cell.Word(d.mapped[fieldKey]) == entryName }

func (d *document) list(n *node) error {
	// YAML is often written as a list of maps with one entry each.
	names := map[string]bool{}
	for _, item := range n.children {
		if item.isObject() && len(item.children) == 1 && item.children[0].kind != listNode && item.children[0].name != "visit" {
			names[item.children[0].name] = true
		}
	}
	entries := 2*len(names) > len(n.children) && (len(names) > 1 || !d.isRecord(n.children[0]))
	return d.each(n, func(item *node) error {
		switch {
		case entries && item.isObject() && !d.isWrapper(item):
			return d.each(item, d.entry)
		case item.kind == listNode && !item.open && len(item.children) > 1 && !item.has((*node).isObject): // a row with no header
			r := record{line: item.line}
			for i, value := range item.children {
				r.values = append(r.values, namedValue{strconv.Itoa(i + 1), value.cell()})
			}
			return d.take(r)
		}
		return d.value(item, false)
	})
}

func (d *document) isWrapper(n *node) bool {
	wanted, _ := d.wrapped(n, false) // fails only for a node that is alone
	return wanted != nil && !n.has(d.isRecord)
}

// names reports whether n has a scalar whose name stands for one of the fields.
func (d *document) names(n *node, fields ...field) bool {
	return n.has(func(member *node) bool {
		m := d.meaning(member.name)
		return member.kind == scalarNode && m.known && slices.Contains(fields, m.field)
	})
}

// isRecord tells one link from a map, which may have a key such as "url" or "to" among its others.
func (d *document) isRecord(n *node) bool {
	strangers := len(n.where(func(member *node) bool { return d.isEntry(member) && !d.meaning(member.name).known }))
	switch {
	case !n.isObject() || n.open || d.mapsEntries() && n.depth == 0:
		return false
	case !d.names(n, fieldURL):
		return len(n.children) > 0 && !n.holdsURL()
	}
	return 2*strangers < len(n.children) && (strangers == 0 || len(n.where(d.isEntry)) < len(n.children))
}

// isEntry reports whether n could be what a map has under a key.
func (d *document) isEntry(n *node) bool {
	return n.isURL() || n.isObject() && (d.names(n, fieldURL) || len(n.where((*node).isURL)) == 1)
}

func (d *document) isMap(n *node) bool {
	return len(n.children) == 0 || 2*len(n.where(func(member *node) bool { return member.holdsURL() })) > len(n.children)
}

// wrapped returns a test for the members of n that hold its links, or nil if n is a link or a map itself.
func (d *document) wrapped(n *node, alone bool) (func(*node) bool, error) {
	if alone && d.table != "" && n.depth == 0 {
		chosen := func(member *node) bool { return strings.EqualFold(member.name, d.table) }
		if !n.open && !n.has(chosen) {
			return nil, fault.Bad("table", "the file has no %.40q; it has %s", d.table, namesOf(n.children))
		}
		return chosen, nil
	}
	isSeries := func(member *node) bool { return member.kind == listNode && member.has((*node).isObject) }
	known := func(member *node) bool {
		return member.kind != scalarNode && slices.Contains(listWords, cell.Word(member.name)) && (member.holdsURL() || !n.has((*node).isURL)) &&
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
	// No name is known, so the links are in the one list, or in the one member that holds any URL.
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

func (d *document) unwrap(n *node, wanted func(*node) bool) error {
	return d.each(n, func(member *node) error {
		if wanted(member) {
			return d.value(member, true)
		}
		if note := fmt.Sprintf("%.40q holds a URL, and was not read.", member.name); d.table == "" && len(d.Notes) < 10 &&
			!slices.Contains(d.Notes, note) && (member.isURL() || member.has(d.isEntry)) {
			d.Notes = append(d.Notes, note)
		}
		return nil
	})
}

func namesOf(members []*node) string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.name
	}
	return listNames(names)
}

// entry reads a member of a map, whose name is the key.
func (d *document) entry(n *node) error {
	key := namedValue{entryName, cmp.Or(n.name, "/")}
	switch {
	case n.name == "$schema":
		return nil
	case n.isObject():
		return d.record(n, key)
	case n.kind == listNode:
		return d.refuse(n.line, fmt.Sprintf("%.80q has a list where one destination should be", n.name))
	}
	return d.take(record{line: n.line, values: []namedValue{key, {entryValue, n.text}}})
}
