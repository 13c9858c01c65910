package keygen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pith/internal/key/keytext"
)

// salt lists where a counter key has random characters: ascending positions, counted from 1.
type salt []int

func parseSalt(text string) (salt, error) {
	if text == "" {
		return nil, nil
	}
	var s salt
	for field := range strings.SplitSeq(text, ",") {
		position, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || position < 1 || position > keytext.MaxLength || slices.Contains(s, position) {
			return nil, fmt.Errorf("want different positions from 1 to %d, such as 1,4,5, not %q",
				keytext.MaxLength, text)
		}
		s = append(s, position)
	}
	slices.Sort(s)
	return s, nil
}

// minLength is the shortest key that has every position, and one digit of the counter.
func (s salt) minLength() int {
	if len(s) == 0 {
		return 1
	}
	return max(s[len(s)-1], len(s)+1)
}

// add inserts random digits. The result must have at least minLength of them.
func (s salt) add(digits []int, base int) []int {
	if len(s) == 0 {
		return digits
	}
	for i, d := range randomDigits(len(s), base) {
		digits = slices.Insert(digits, s[i]-1, d)
	}
	return digits
}

// remove is the inverse of add.
func (s salt) remove(digits []int) []int {
	for _, position := range slices.Backward(s) {
		digits = slices.Delete(digits, position-1, position)
	}
	return digits
}
