package once

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
)

// Key is a digest of a submission's contents, including a random value from its page.
type Key [sha256.Size]byte

// ID names a submission in the store, and does not reveal its Key.
type ID [sha256.Size]byte

func (k Key) id() ID { return sha256.Sum256(k[:]) }

func (k Key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k[:])                // fails only for a key of another size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for a cipher other than AES
	return aead
}

func (k Key) seal(answer []byte) []byte {
	if len(answer) == 0 || len(answer) > MaxAnswer {
		return []byte{}
	}
	return k.cipher().Seal(nil, nil, answer, nil)
}

func (k Key) open(sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, ErrAnswered
	}
	return k.cipher().Open(nil, nil, sealed, nil)
}
