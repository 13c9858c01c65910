package certs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"pith/internal/base/delay"
)

const (
	// lease is how long a lock outlives a holder that was killed. No order lasts as long.
	lease    = orderTimeout + time.Minute
	lockPoll = 500 * time.Millisecond
)

var errLocked = errors.New("the lock is held")

// Lock waits until no node holds the named lock, or its lease has run out, and takes it.
func (s *storage) Lock(ctx context.Context, name string) error {
	for {
		mine := fmt.Sprint(s.now().Add(lease).Unix(), " ", rand.Text())
		err := s.update(ctx, "lock/"+name, func(held string) (string, error) {
			var until int64
			if _, err := fmt.Sscan(held, &until); err == nil && s.now().Unix() < until {
				return "", errLocked
			}
			return mine, nil
		})
		if err == nil {
			s.mu.Lock()
			s.leases[name] = mine
			s.mu.Unlock()
		}
		if !errors.Is(err, errLocked) {
			return err
		}
		if err := delay.For(ctx, lockPoll); err != nil {
			return err
		}
	}
}

// Unlock leaves alone a lock that another node has taken over.
func (s *storage) Unlock(ctx context.Context, name string) error {
	s.mu.Lock()
	mine := s.leases[name]
	delete(s.leases, name)
	s.mu.Unlock()
	return s.update(ctx, "lock/"+name, func(held string) (string, error) {
		if held != mine {
			return held, nil
		}
		return "", nil
	})
}
