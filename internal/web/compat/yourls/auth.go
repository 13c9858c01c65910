package yourls

import (
	"crypto"
	_ "crypto/md5" // what YOURLS's releases sign with
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
)

func (c *call) admit() (err error) {
	signature, timestamp, from := c.params.Get("signature"), c.params.Get("timestamp"), c.From(c.R)
	switch {
	case signature != "" && timestamp != "":
		return c.admitSigned(signature, timestamp)
	case signature != "":
		return c.Admit(signature)
	case c.params.Get("username") != "":
		c.Actor, err = c.Accounts.Password(c.Ctx, c.params.Get("username"), c.params.Get("password"), from)
		return err
	}
	return fault.New(fault.Unauthorized, "", "Please log in")
}

// admitSigned authenticates a time-limited signature: a digest of the timestamp and a token, joined
// in either order.
func (c *call) admitSigned(signature, timestamp string) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 40)
	if err != nil {
		return fault.New(fault.Unauthorized, "timestamp", "must be in Unix seconds")
	}
	digest, err := hex.DecodeString(signature)
	algorithm := algorithmOf(c.params.Get("hash"), len(digest))
	if err != nil || algorithm == 0 {
		return fault.New(fault.Unauthorized, "signature", "with a timestamp, must be an md5, sha1, sha256, sha384 or sha512 digest in hex")
	}
	matches := func(text string) bool {
		h := algorithm.New()
		h.Write([]byte(text))
		return subtle.ConstantTimeCompare(h.Sum(nil), digest) == 1
	}
	c.Actor, err = c.Accounts.Signed(c.Ctx, time.Unix(seconds, 0), func(secret string) bool {
		return matches(timestamp+secret) || matches(secret+timestamp)
	}, c.From(c.R))
	return err
}

// algorithmOf infers the hash from the digest's size, since the default differs between YOURLS
// versions. It returns 0 if no hash fits, or if name is given and names another.
func algorithmOf(name string, size int) crypto.Hash {
	for _, h := range []crypto.Hash{crypto.MD5, crypto.SHA1, crypto.SHA256, crypto.SHA384, crypto.SHA512} {
		if h.Size() == size && (name == "" || strings.EqualFold(name, strings.ReplaceAll(h.String(), "-", ""))) {
			return h
		}
	}
	return 0
}
