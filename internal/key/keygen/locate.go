package keygen

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"pith/internal/key/keytext"
)

// stretchRounds slows brute-force attacks on the secret: each guess against its fingerprint costs
// milliseconds.
const stretchRounds = 1 << 16

// CounterScheme names the way that IDs become keys, in 32 ASCII characters.
// Two generators have the same scheme exactly when Locate gives the same answers.
func (g *Generator) CounterScheme() string { return g.counters.scheme() }

func (s settings) fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "pith scheme %x %t %d", string(s.alphabet.runes), s.shuffled, s.salt))
	if s.shuffled {
		sum = sha256.Sum256(append(sum[:], s.secret...))
		for range stretchRounds {
			sum = sha256.Sum256(sum[:])
		}
	}
	return "counter:" + hex.EncodeToString(sum[:12])
}

// Locate returns the counter, by the name given to Leaser, and the ID that would produce key. It
// works for every key of this CounterScheme, whatever the start, stride and lengths were when the
// key was made. ok is false if the scheme cannot produce key.
func (g *Generator) Locate(key string) (counter string, id int64, ok bool) {
	digits, ok := g.alphabet.read(key)
	length := len(digits)
	if !ok || length > keytext.MaxLength || g.counters.check(length) != nil {
		return "", 0, false
	}
	digits = g.salt.remove(digits)
	if !g.shuffled {
		if id, ok = g.alphabet.number(digits); !ok {
			return "", 0, false
		}
		return plainCounter, id, true
	}
	g.counters.shuffle.undo(digits)
	n, ok := g.alphabet.number(digits)
	if !ok || n == maxID {
		return "", 0, false
	}
	return shuffledCounter(length), n + 1, true
}
