package keygen

import (
	"crypto/sha256"
	"encoding/binary"
)

const (
	feistelRounds = 10
	swapRounds    = 64
)

// shuffle is a secret permutation of the digit strings of each length.
//
// Stored keys depend on every detail here. With a different mapping, new keys would collide with
// old ones, and Locate would place live links outside the leased range.
type shuffle struct {
	key  [sha256.Size]byte
	base int
}

func newShuffle(secret string, base int) *shuffle {
	return &shuffle{key: sha256.Sum256([]byte("pith shuffle\x00" + secret)), base: base}
}

// apply permutes digits in place.
func (s *shuffle) apply(digits []int) {
	for round := range rounds(digits) {
		s.round(digits, round, +1)
	}
}

// undo is the inverse of apply.
func (s *shuffle) undo(digits []int) {
	for round := rounds(digits) - 1; round >= 0; round-- {
		s.round(digits, round, -1)
	}
}

func rounds(digits []int) int {
	if len(digits) == 1 {
		return swapRounds
	}
	return feistelRounds
}

// round is one round of a Feistel network: it adds to each digit of one half, or with a negative
// sign subtracts, noise that depends on the other half.
func (s *shuffle) round(digits []int, round, sign int) {
	if len(digits) == 1 {
		digits[0] = s.swapOrNot(digits[0], round)
		return
	}
	changed, kept := digits[:len(digits)/2], digits[len(digits)/2:]
	if round%2 == 1 {
		changed, kept = kept, changed
	}
	const wordsPerSum = sha256.Size / 4
	var noise [sha256.Size]byte
	for i := range changed {
		if i%wordsPerSum == 0 {
			noise = s.noise(len(digits), round, i/wordsPerSum, kept)
		}
		changed[i] = (changed[i] + s.base + sign*s.digit(noise[i%wordsPerSum*4:])) % s.base
	}
}

// swapOrNot is a round of the swap-or-not shuffle, used for a single digit, which cannot be split
// in halves. It pairs up the digit values and swaps some of the pairs, so it is its own inverse.
func (s *shuffle) swapOrNot(digit, round int) int {
	pairing := s.noise(1, round, 0, []int{0})
	partner := (s.digit(pairing[:]) + s.base - digit) % s.base
	if coin := s.noise(1, round, 1, []int{max(digit, partner)}); coin[0]&1 == 1 {
		return partner
	}
	return digit
}

// noise is the keyed round function. Its first two arguments fix the length of the message, so
// no message extends another and a plain hash is as good as an HMAC.
func (s *shuffle) noise(length, round, part int, digits []int) [sha256.Size]byte {
	message := append(make([]byte, 0, 256), s.key[:]...)
	message = append(message, byte(length), byte(round), byte(part))
	for _, d := range digits {
		message = append(message, byte(d>>16), byte(d>>8), byte(d))
	}
	return sha256.Sum256(message)
}

func (s *shuffle) digit(noise []byte) int {
	return int(binary.BigEndian.Uint32(noise) % uint32(s.base))
}
