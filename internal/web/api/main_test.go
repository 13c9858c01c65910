package api_test

import (
	"testing"

	"pith/internal/testkit/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }
