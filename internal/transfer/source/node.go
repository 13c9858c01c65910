package source

import (
	"cmp"
	"encoding/json"
	"slices"
)

// maxDepth bounds the nesting of JSON and YAML.
const maxDepth = 16

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	listNode
	objectNode
)

// node is a value in JSON or YAML.
type node struct {
	name        string // its member name, in an object
	text        string // of a scalar; "" for null
	children    []*node
	line, depth int
	kind        nodeKind
	// bare marks a scalar that JSON writes with no quotes.
	bare bool
	// open means that some of the node's children have not been read yet.
	open bool
}

// ownSize includes a fixed overhead per node, so that a size limit also bounds the number of nodes.
func (n *node) ownSize() int { return 8 + len(n.name) + len(n.text) }

func (n *node) size() int {
	size := n.ownSize()
	for _, child := range n.children {
		size += child.size()
	}
	return size
}

func (n *node) has(holds func(*node) bool) bool { return slices.ContainsFunc(n.children, holds) }

func (n *node) where(holds func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return !holds(child) })
}

func (n *node) isURL() bool { return n.kind == scalarNode && isFullURL(n.text) }

func (n *node) isObject() bool { return n.kind == objectNode }

// holdsURL reports whether n contains a URL at any depth, with or without a scheme.
func (n *node) holdsURL() bool {
	return isURLLike(n.text) || isFullURL(n.name) || n.has((*node).holdsURL)
}

// cell returns a scalar's text, and anything else as JSON.
func (n *node) cell() string {
	if n.kind == scalarNode {
		return n.text
	}
	return string(n.appendJSON(nil))
}

func (n *node) appendJSON(b []byte) []byte {
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text) // cannot fail for a string
		return quoted
	}
	switch {
	case n.bare:
		return append(b, cmp.Or(n.text, "null")...)
	case n.kind == scalarNode:
		return append(b, quote(n.text)...)
	}
	brackets := "[]"
	if n.isObject() {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.isObject() {
			b = append(append(b, quote(child.name)...), ':')
		}
		b = child.appendJSON(b)
	}
	return append(b, brackets[1])
}
