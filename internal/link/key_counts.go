package link

// ForeignScheme is the scheme of aliases, and of custom keys that no strategy could generate. They use none
// of the key space.
const ForeignScheme = "foreign"

// RestoredScheme marks keys that another instance generated in a way of its own.
const RestoredScheme = "restored"

// KeyCounts cover every key ever stored, tombstones included.
type KeyCounts []KeyCount

// KeyCount is the number of keys of one length that were made in one way.
type KeyCount struct {
	Scheme string
	Length int
	Keys   int64
}

// Total is the number of keys.
func (c KeyCounts) Total() (n int64) {
	for _, row := range c {
		n += row.Keys
	}
	return n
}

// Only reports whether every key was made by scheme.
func (c KeyCounts) Only(scheme string) bool {
	for _, row := range c {
		if row.Scheme != scheme {
			return false
		}
	}
	return true
}
