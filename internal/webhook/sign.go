package webhook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"pith/internal/base/fault"
)

// A secret is the prefix and a key in base64.
const (
	secretPrefix   = "whsec_"
	minKey, maxKey = 24, 64
)

// cleanSecret validates and normalises a secret, or generates one for "".
func cleanSecret(secret string) (string, error) {
	key := make([]byte, sha256.Size)
	if secret == "" {
		rand.Read(key)
	} else if key = keyOf(secret); len(key) < minKey || len(key) > maxKey {
		return "", fault.Bad("secret", "must be %s and %d to %d bytes in base64", secretPrefix, minKey, maxKey)
	}
	return secretPrefix + base64.StdEncoding.EncodeToString(key), nil
}

// keyOf returns nil for a malformed secret.
func keyOf(secret string) []byte {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	if err != nil {
		return nil
	}
	return key
}

// signedHeader returns the headers for one attempt. Each attempt is signed anew, since receivers
// refuse an old timestamp.
func signedHeader(secret, id string, at time.Time, body []byte) map[string][]string {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, keyOf(secret))
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return map[string][]string{
		"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
}
