package server_test

import (
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestMain(m *testing.M) {
	pithtest.RunPerCore(3)
	m.Run()
}
