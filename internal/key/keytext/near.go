package keytext

import (
	"slices"
	"strings"
)

// maxSlipLength is the longest key, in characters, that Slips adds or replaces a character in. Each place
// gives two keys for every character of the alphabet.
const maxSlipLength = 24

// Slips returns the folded keys that are one slip of the keyboard away from key: two characters swapped, or one
// dropped, added or replaced. New characters are ASCII letters, digits, punctuation, or the key's own.
func Slips(key string) (slips []string) {
	runes := []rune(Fold(key))
	alphabet := append([]rune("abcdefghijklmnopqrstuvwxyz0123456789-_./"), runes...)
	if len(runes) > maxSlipLength {
		alphabet = nil
	}
	for i := range len(runes) + 1 {
		head, tail := string(runes[:i]), string(runes[min(i+1, len(runes)):])
		for _, r := range alphabet {
			slips = append(slips, head+string(r)+string(runes[i:]), head+string(r)+tail)
		}
		slips = append(slips, head+tail)
		if i+1 < len(runes) {
			slips = append(slips, head+string(runes[i+1])+string(runes[i])+string(runes[i+2:]))
		}
	}
	slices.Sort(slips)
	return slices.DeleteFunc(slices.Compact(slips), func(slip string) bool { return !Storable(slip) })
}

// Nearness ranks how likely it is that someone who typed one key meant another. Lower is nearer. Case and
// punctuation count for nothing. ok is false if the two have too little in common.
func Nearness(typed, key string) (rank int, ok bool) {
	a, b := withoutPunctuation(typed), withoutPunctuation(key)
	const mostSlips, leastShared = 2, 3
	if slips := distance(a, b); slips <= min(mostSlips, max(len(a), len(b))/leastShared) {
		return slips, true
	}
	if len(a) > len(b) {
		a, b = b, a
	}
	return mostSlips + len(b) - len(a), len(a) >= leastShared && strings.Contains(string(b), string(a))
}

func withoutPunctuation(key string) []rune {
	return slices.DeleteFunc([]rune(Fold(key)), func(r rune) bool { return strings.ContainsRune("-_./~ ", r) })
}

// distance counts the slips between a and b: their optimal string alignment distance.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replaced := old[j-1]
			if a[i-1] != b[j-1] {
				replaced++
			}
			row[j] = min(old[j]+1, row[j-1]+1, replaced)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
