package redis_test

import (
	"strings"
	"testing"

	"pith/internal/store/redis"
)

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"127.0.0.1:6379", "redis://", "http://:hunter2@127.0.0.1", "redis://:hunter2@127.0.0.1:port", "redis://:hunter2%zz@127.0.0.1",
		"redis://:1/hunter2@127.0.0.1", "redis://:1#hunter2@127.0.0.1", "redis://:hunter2@127.0.0.1/first",
	} {
		if _, err := redis.ParseURL(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
