package source

import (
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"pith/internal/fault"
)

// The parser keeps a whole file in memory, with each node's path from the root, and takes time by
// the square of the entries in a map. These limits are checked before it runs.
const (
	maxYAMLBytes   = 2 << 20
	maxYAMLWords   = 200_000 // and brackets, commas and quotes, any of which may start a token
	maxYAMLEntries = 20_000  // in one map
	maxYAMLPath    = 512     // bytes in the names above a value
	// maxYAMLExpansion bounds the bytes that aliases add.
	maxYAMLExpansion = 4 << 20
)

func pastYAMLLimit(format string, args ...any) error {
	return fault.Bad("", "the YAML is past the limit of "+format+"; import it in parts, or as JSON", args...)
}

func tokenizeYAML(text string) (token.Tokens, error) {
	if len(text) > maxYAMLBytes {
		return nil, pastYAMLLimit("%d MiB", maxYAMLBytes>>20)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	words := 0
	for range strings.FieldsSeq(text) {
		words++
	}
	for _, mark := range `[]{},"'` {
		words += strings.Count(text, string(mark))
	}
	if words > maxYAMLWords {
		return nil, pastYAMLLimit("%d words and marks", maxYAMLWords)
	}
	tokens := lexer.Tokenize(fenceLine.ReplaceAllString(text, ""))
	return tokens, checkYAMLShape(tokens)
}

// yamlLevel is a map or a list that is open.
type yamlLevel struct {
	column  int // of its names or dashes; 0 for one in brackets
	isList  bool
	path    int // bytes in the names down to its latest entry
	entries int
}

func checkYAMLShape(tokens token.Tokens) error {
	levels, brackets, start, prefixes := []yamlLevel{{column: -1}}, 0, 0, 0
	for i, t := range tokens {
		if i > 0 && (t.Position.Line != tokens[i-1].Position.Line || tokens[i-1].Type == token.SequenceEntryType) {
			start = i // of a name, with any anchor or tag before it
		}
		top := func() *yamlLevel { return &levels[len(levels)-1] }
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			levels, brackets = append(levels, yamlLevel{path: top().path}), brackets+1
		case token.SequenceEndType, token.MappingEndType:
			if brackets > 0 {
				levels, brackets = levels[:len(levels)-1], brackets-1
			}
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			at := yamlLevel{column: t.Position.Column, isList: t.Type == token.SequenceEntryType}
			if t.Type == token.MappingValueType {
				at.column = tokens[start].Position.Column
			}
			for brackets == 0 && (top().column > at.column || top().column == at.column && top().isList && !at.isList) {
				levels = levels[:len(levels)-1]
			}
			if brackets == 0 && (top().column != at.column || top().isList != at.isList) {
				levels = append(levels, at)
			}
			if top().path = levels[len(levels)-2].path; t.Type == token.MappingValueType && i > 0 {
				top().path += len(tokens[i-1].Value)
				top().entries++
			}
		}
		// The parser nests each tag or anchor of a value within the one before.
		if t.Type == token.TagType || t.Type == token.AnchorType {
			prefixes++
		} else if i == 0 || tokens[i-1].Type != token.AnchorType {
			prefixes = 0
		}
		switch {
		case len(levels) > maxDepth+1, prefixes > maxDepth:
			return pastYAMLLimit("%d levels, on line %d", maxDepth, t.Position.Line)
		case top().entries > maxYAMLEntries:
			return pastYAMLLimit("%d entries in one map", maxYAMLEntries)
		case top().path > maxYAMLPath:
			return pastYAMLLimit("%d bytes in the names above a value, on line %d", maxYAMLPath, t.Position.Line)
		}
	}
	return nil
}
